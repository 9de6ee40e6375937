"""Files that an asker uploads, and that a request carries as evidence."""
