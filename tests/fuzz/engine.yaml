# A policy with each action, for engine.rules.
block:
  addresses: [198.51.100.0/30, "2001:db8:bad::/48"]

classifiers:
  card: {pattern: '4\d{3}( \d{4}){3}', log: true}
  bulk: '\$\d{1,4}\r\n'

select:
  - {protocol: tcp, port: 81, scan: packets}

collectors:
  forensics: {interface: collector}

honeypots:
  trap: {interface: honeypot, mac: "02:00:00:00:00:99", address: [10.0.99.2, "fd00:99::2"]}

policy:
  - {match: {classifier: card}, action: report, collector: forensics}
  - {match: {classifier: bulk}, action: mark, dscp: af41, lasts: until-next}
  - {match: {sid: 23}, action: redirect, honeypot: trap, for: 10 s}
  - {match: {sid: 24}, action: rate-limit, rate: 1 Mbit/s}
  - {match: {sid: 18}, action: mirror, collector: forensics}
