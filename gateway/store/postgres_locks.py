"""The advisory locks by which replicas agree. Every version must use the same numbers."""

SERVING = 0x5A150_00  # shared by all replicas, and taken whole to change the format
MIGRATING = 0x5A150_01
COMMIT_ORDER = 0x5A150_02
JOINING = 0x5A150_03

# Families of locks, in which a second number names the member.
REPLICAS = 0x5A152
DUTIES = 0x5A153
KEYS = 0x5A154

# A replica that is frozen or cut off for this long loses its locks.
SILENCE_SECONDS = 15
