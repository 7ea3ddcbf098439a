# Routes Redis traffic by the size of its objects. The NIC settles all of it, with no host.

# A bulk string begins with its length, so the number of digits gives the size.
classifiers:
  small-object: '(^|\r\n)\$\d{1,4}\r\n'
  large-object: '(^|\r\n)\$\d{5,}\r\n'

rule-sets:
  redis:
    rules: none
    classifiers: [small-object, large-object]

# On a real wire add the server as `destination`, or any client on port 6379 escapes the rules.
select:
  - protocol: tcp
    port: 6379
    rule-set: redis

policy:
  - match: {classifier: small-object}
    action: mark
    dscp: af41
    lasts: until-next
  - match: {classifier: large-object}
    action: mark
    dscp: af11
    lasts: until-next
