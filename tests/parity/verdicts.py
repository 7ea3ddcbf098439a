"""What each engine says of a capture of trials."""

import hashlib
import pickle
from collections import defaultdict

from tests.support.engines import flows_and_sids, run_suricata, run_weir
from tests.support.pcap import write_packets

# With all of ET Open loaded, one packet can match more than Suricata's usual 15 rules.
_SURICATA_FLAGS = "--set", "packet-alert-max=1000"


class Verdicts:
    def __init__(self, pairs):
        self.pairs = pairs
        """Each (flow, sid) that alerted."""
        self._by_hosts = defaultdict(set)
        for flow, sid in pairs:
            self._by_hosts[hosts_of(flow)].add(sid)

    def fired(self, trial):
        return trial.rule.sid in self._by_hosts.get(trial.hosts, ())


def hosts_of(flow):
    return frozenset(address for address, _ in flow)


def write_trials(path, trials):
    return write_packets(path, (packet for trial in trials for packet in trial.packets()))


def weir_verdicts(bundle, capture, *flags):
    logs = capture.with_name("-".join([bundle.stem, capture.stem, *(f.strip("-") for f in flags)]))
    return Verdicts(flows_and_sids(run_weir(bundle, capture, logs, *flags)))


def suricata_verdicts(shared, rules, capture):
    """They are kept beside the capture, until it or the rules change."""
    digest = hashlib.sha256()
    for path in (shared / "data/suricata.yaml", rules, capture):
        digest.update(path.read_bytes())
    logs = capture.with_name("suricata")
    kept = logs / f"{digest.hexdigest()[:16]}.pickle"
    if not kept.exists():
        (logs / "eve.json").unlink(missing_ok=True)
        alerts = run_suricata(shared, rules, capture, logs, *_SURICATA_FLAGS)
        kept.write_bytes(pickle.dumps(flows_and_sids(alerts)))
    return Verdicts(pickle.loads(kept.read_bytes()))
