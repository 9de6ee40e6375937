"""Reading what people wrote: the config file and the brain directory."""
