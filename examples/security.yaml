# A security policy for ET Open, whose rules only alert, and for personal data.

block:
  addresses: [192.0.2.0/28, "2001:db8:bad::/48"]

classifiers:
  card-number:
    pattern: '(4\d{3}|5[1-5]\d\d)([ -]\d{4}){3}'
    log: true

select:
  # Backups are trusted, and DNS needs no reassembly.
  - {protocol: tcp, destination: 10.0.9.0/24, port: 873, scan: bypass}
  - {protocol: udp, port: 53, scan: packets}

collectors:
  forensics: {interface: collector0}

honeypots:
  trap:
    interface: honeypot0
    mac: 02:00:00:00:00:99
    address: [10.0.99.2, "fd00:99::2"]

policy:
  # Card numbers may go to the payment server, and nowhere else.
  - match: {classifier: card-number}
    destination: 10.0.5.5
    action: permit
  - match: {classifier: card-number}
    action: report
    collector: forensics

  - match: {classtype: [trojan-activity, command-and-control]}
    action: deny
  - match: {classtype: web-application-attack}
    action: redirect
    honeypot: trap
    for: 10 min
  - match: {classtype: policy-violation}
    action: rate-limit
    rate: 1 Mbit/s
  - match:
      metadata: {signature_severity: Critical}
    action: deny
