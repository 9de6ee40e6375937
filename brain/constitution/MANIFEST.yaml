# These are the defaults. Changes apply while the gateway runs.

chief:
  role: chief # the bots of this role post the cards that have no chat of their own

delegation:
  parentFirstMs: 60000 # how long a sub-agent's question waits for its parent; 0 is no wait

pipelines:
  approvalExpiresInHours: 168 # the deadline of a blocking request that names none; 0 is none
