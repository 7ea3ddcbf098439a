# The settings of weir.service: inline between two ports, with the rules of suricata-update.
ports: [eth1, eth2]
ips: true
rules: /var/lib/suricata/rules
# ET Open only alerts. A policy file, beside this one, says what to block.
# policy: policy.yaml
log-dir: /var/log/weir
vars:
  HOME_NET: [10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16]
