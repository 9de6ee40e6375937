"""Hook files: loading, matching, rendering and running them."""
