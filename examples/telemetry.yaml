# Copies only Redis's GET requests to a collector, which so sees their exact timing.

classifiers:
  get: '(?i)\*2\r\n\$3\r\nGET\r\n'

rule-sets:
  redis:
    rules: none
    classifiers: get

# On a real wire add the server as `destination`, or any client on port 6379 escapes the rules.
select:
  - protocol: tcp
    port: 6379
    rule-set: redis

collectors:
  timing: {interface: collector0}

policy:
  - match: {classifier: get}
    action: mirror
    collector: timing
    lasts: packet
