"""An owner hands a waiting request to other people."""
