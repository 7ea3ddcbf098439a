"""Stand-ins for the SDK's commands, and for those that change a machine. One program is them all.

They take only the flags of the fact sheet's sections 1 and 4, and act on files in their own folder.
Where the sheet does not give an answer's form, they have the one that assumptions.toml assumes.
"""

import fcntl
import json
import os
import re
import sys
import time
from pathlib import Path

PF, FIRST_VF = "0000:03:00.0", "0000:03:08.{}"
VF_COUNT = 4
STAGES_AT, COUNTERS_AT = 528, 568


def refuse(message):
    sys.exit(f"error: {message}")


def options(words, valued="", switches=""):
    """Returns the flags, each with all its values, and the words after them."""
    found, words = {}, list(words)
    while words and words[0].startswith("-"):
        flag = words.pop(0)
        if flag not in (*valued.split(), *switches.split()):
            refuse(f"unknown flag {flag}")
        found.setdefault(flag, []).append(words.pop(0) if flag in valued.split() else True)
    return found, words


def only_options(words, valued="", switches=""):
    found, rest = options(words, valued, switches)
    if rest:
        refuse(f"unexpected {rest[0]}")
    return {flag: values[-1] for flag, values in found.items()}


def design_of(program, has_honeypots):
    tables = {}
    for pipeline in program["pipelines"]:
        prefix = f"{pipeline['name']}::"
        for table in pipeline["tables"]:
            if table["name"] != "honeypots" or has_honeypots:
                # A real design does not keep the order of the keys either.
                keys = [(key["target"], key["match_type"]) for key in reversed(table["key"])]
                tables[prefix + table["name"]] = {
                    "max_entries": table["max_size"] + 1,
                    "allowed_actions": [prefix + name for name in table["actions"]],
                    "matches": [
                        {"field": f"{header}.{name.replace('.', '@')}", "type": kind}
                        for (header, name), kind in keys
                    ],
                }

    def arrays(kind):
        return {each["name"]: {"id": each["id"], "count": each["size"]} for each in program[kind]}

    parts = {"counters_info": arrays("counter_arrays"), "meter_info": arrays("meter_arrays")}
    registers = arrays("register_arrays") if has_honeypots else {}
    return {"vendor": {"tables_info": tables, "register_info": registers, **parts}}


def nfp4build(home, state, words):
    valued = "-o -p -m -l -s -I -D -c -4 --nfp4c_I --nfp4c_D --disable-component"
    valued += " --nfp4c_p4_version --nfp4c_p4_compiler"
    switches = "--reduced-thread-usage --shared-codestore --no-debug-info --nfirc_all_header_ops"
    flags, rest = options(words, valued, switches)
    if rest or len(flags["-c"]) != 1 or "P4C_BIN_DIR" not in os.environ:
        refuse("a second -c, a stray word, or no P4C_BIN_DIR")
    if os.environ.get("SDKDIR") != str(home / "sdk") or os.environ.get("MAKEFLAGS"):
        refuse("its makefile would not find the SDK")
    if flags.get("--disable-component") != ["flowcache"]:
        refuse("the flow cache would repeat verdicts")
    source, unit = Path(flags["-4"][0]), Path(flags["-c"][0])
    for name in re.findall(r'#include "(.+)"', unit.read_text()):
        if not any(Path(folder, name).exists() for folder in flags["-I"]):
            refuse(f"cannot open {name}")

    program = json.loads((source.parent / f"compiled/{source.stem}.json").read_text())
    design = design_of(program, "HONEYPOTS" in flags["--nfp4c_D"])
    Path(flags["-p"][0]).mkdir()
    Path(flags["-p"][0], "pif_design.json").write_text(json.dumps(design))

    header = unit.with_name("weir_symbols.h").read_text()
    values = {"with_classifiers": 1, "stages_at": STAGES_AT, "counters_at": COUNTERS_AT}
    values["format"] = int(re.search(r"FIRMWARE_FORMAT (\d+)", header)[1])
    values |= {k.lower(): int(v) for k, v in re.findall(r"WEIR_(\w+)=(\d+)", " ".join(flags["-D"]))}
    members = re.findall(r"uint32_t (\w+);", header.partition("};")[0])
    image = {"design": design, "firmware": {name: values[name] for name in members}}
    Path(flags["-o"][0]).write_text(json.dumps(image))


def load_design(home, state, image):
    built = image["firmware"]
    sizes = {"_weir_firmware": 4 * len(built), "_weir_control": 92, "_weir_engine": 2048}
    sizes["_weir_imem_rows"] = 1024 * built["imem_rows"]
    sizes["_weir_tables"] = 2 * built["bank_bytes"]
    sizes["_weir_flows"] = 544 * (15 * built["buckets"] + 1)
    for island in range(32, 37):
        for region in "cls", "ctm":
            sizes[f"i{island}._weir_{region}_rows"] = 1024 * built[f"{region}_rows"]
    state["symbols"], address = {}, 0x1000
    for name, size in sizes.items():
        state["symbols"][name] = [
            "i24.emem" if name[0] == "_" else f"{name[:3]}.ctm",
            address,
            size,
        ]
        address += size + 64
    with (home / "memory").open("wb") as memory:
        memory.truncate(address)
        memory.seek(0x1000)
        if "plugin" not in state["faults"]:
            memory.write(b"".join(value.to_bytes(4) for value in built.values()))

    state["design"], state["registers"] = image["design"]["vendor"], {}
    reset_tables(state)
    devices = home / "sys/bus/pci/devices"
    for number in range(VF_COUNT):
        vf = devices / FIRST_VF.format(number)
        if (vf / "driver").is_symlink():
            refuse(f"{vf.name} is in use")
        if not vf.exists():
            (vf / f"net/vf0_{number}").mkdir(parents=True)
            (vf / "vendor").write_text("0x19ee\n")
            (vf / "physfn").symlink_to(devices / PF)
            (devices / PF / f"virtfn{number}").symlink_to(vf)


def reset_tables(state):
    default = {"default": {"name": "application_default", "action": {"type": "as built"}}}
    state["tables"] = {name: dict(default) for name in state["design"]["tables_info"]}
    state["meters"] = []


def checked(state, table, rule):
    info = state["design"]["tables_info"].get(table) or refuse(f"no table {table}")
    if rule["action"]["type"] not in info["allowed_actions"]:
        refuse(f"no action {rule['action']['type']}")
    if "match" in rule:
        kinds = {each["field"]: each["type"] for each in info["matches"]}
        if rule["match"].keys() != kinds.keys():
            refuse(f"the keys of {table} are {list(kinds)}")
        for field, kind in kinds.items():
            match = rule["match"][field]
            if ("mask" in match, "/" in match["value"]) != (kind == "ternary", kind == "lpm"):
                refuse(f"{field} is {kind}")
    return rule


def tables(state, verb, words):
    flags = only_options(words, "-t -r -m -a -p", "-d")
    rules = state["tables"].get(flags["-t"]) or refuse(f"no table {flags['-t']}")
    if verb == "list-rules":
        # The card spells numbers in its own way.
        def spelled(part):
            return re.sub(r'"(0x\w+)"', lambda it: f'"{int(it[1], 16)}"', json.dumps(part))

        return [
            {
                "rule_name": rule["name"],
                "default_rule": "match" not in rule,
                "match": spelled(rule.get("match", {})),
                "actions": spelled(rule["action"]),
                "priority": rule.get("priority"),
            }
            for rule in rules.values()
        ]
    rule = {"name": flags["-r"], "action": json.loads(flags["-a"])}
    if "-d" not in flags:
        rule["match"] = json.loads(flags["-m"])
    if "-p" in flags:
        rule["priority"] = int(flags["-p"])
    key = "default" if "-d" in flags else flags["-r"]
    if verb not in ("add", "edit", "delete") or (key in rules) == (verb == "add"):
        refuse(f"cannot {verb} {key}")
    if verb == "delete":
        del rules[key]
    elif "forgets rules" not in state["faults"]:
        rules[key] = checked(state, flags["-t"], rule)
    return None


def rtecli(home, state, words):
    flags, (subject, *words) = options(words, "-r -p -t -d", "-j -n")
    if not state["service"]:
        refuse("could not connect to localhost:20206")
    if subject == "version":
        return "stand-in"
    if subject == "design-load":
        given = only_options(words, "-f -p -c")
        return load_design(home, state, json.loads(Path(given["-f"]).read_text()))
    design = state["design"] or refuse("no design is loaded")
    if subject == "design-unload":
        state["design"] = None
        return None
    if subject == "config-reload":
        config = json.loads(Path(only_options(words, "-c")["-c"]).read_text())
        reset_tables(state)
        for table, parts in (
            config["tables"].items() if "forgets rules" not in state["faults"] else ()
        ):
            for rule in [*parts.get("rules", ()), *filter(None, [parts.get("default_rule")])]:
                key = rule["name"] if "match" in rule else "default"
                state["tables"][table][key] = checked(state, table, rule)
        return None

    verb, *words = words
    answer = None
    if subject == "tables":
        answer = tables(state, verb, words)
    elif (subject, verb) == ("ports", "list"):
        return "\n".join(["p0 0", "p2 2", *(f"v0.{n} {0x300 + n}" for n in range(VF_COUNT))])
    elif (subject, verb) == ("counters", "get"):
        name = only_options(words, "-c -i")["-c"]
        answer = state["counts"].get(name, [0] * design["counters_info"][name]["count"])
    elif (subject, verb) == ("meters", "set"):
        given = only_options(words, "-m -c")
        re.fullmatch(r"\d+:\d+=[\d.]+:[\d.]+", given["-c"]) or refuse("a bad -c")
        state["meters"].append([int(given["-m"]), given["-c"]])
    elif subject == "registers" and verb in ("get", "set"):
        given = only_options(words, "-r -i -c -s")
        cells = [f"{given['-r']} {int(given['-i']) + n}" for n in range(int(given["-c"]))]
        if verb == "set":
            state["registers"] |= dict.fromkeys(cells, given["-s"])
        else:
            answer = [state["registers"].get(cell, "0x0") for cell in cells]
    elif (subject, verb) == ("digests", "poll"):
        seconds, waiting, state["digests"] = (
            int(only_options(words, "-t")["-t"]),
            state["digests"],
            [],
        )
        state["sleep"] = 0 if waiting else seconds
        return "\n".join(["Polling", *(json.dumps(each, indent=1) for each in waiting)])
    else:
        refuse(f"unknown subcommand {subject} {verb}")
    return answer and (json.dumps(answer, indent=1) if "-j" in flags else repr(answer))


def nfp_rtsym(home, state, words):
    flags, rest = options(words, "-n --len", "-L")
    if "-L" in flags:
        rows = (
            f"{n} {to} {at:#012x} {size:#012x}" for n, (to, at, size) in state["symbols"].items()
        )
        return "\n".join(["Name Resource Address Size", *rows])
    name, _, offset = rest[0].partition(":")
    (_, address, size), offset, length = (
        state["symbols"][name],
        int(offset, 0),
        int(flags["--len"][0]),
    )
    if offset + length > size:
        refuse(f"beyond the end of {name}")
    with (home / "memory").open("rb") as memory:
        memory.seek(address + offset)
        data = memory.read(length)
    lines, previous = [], None
    for at in range(0, length, 16):
        if (line := data[at : at + 16]) != previous:
            lines.append(f"{offset + at:#012x}:  0x{line.hex(' ', 4).replace(' ', ' 0x')}")
        elif lines[-1] != "*":
            lines.append("*")
        previous = line
    return "\n".join(lines)


def nfp_mem(home, state, words):
    flags, (place,) = options(words, "-n -i -w")
    target, address = place.split(":")[0], int(place.split(":")[1], 16)
    text = Path(flags["-i"][0]).read_text()
    if flags["-w"] != ["4"] or not re.fullmatch(r"(?:0x\w{8}(?: 0x\w{8}){0,3}\n)+", text):
        refuse("expected four words to a line")
    data = bytearray.fromhex(text.replace("0x", ""))
    holders = [
        name
        for name, (to, start, size) in state["symbols"].items()
        if to == target and start <= address <= start + size - len(data)
    ] or refuse(f"{place} is in no symbol")
    if f"spoils {holders[0]}" in state["faults"]:
        data[-1] ^= 1
    with (home / "memory").open("r+b") as memory:
        memory.seek(address)
        memory.write(data)


def nfp_nffw(home, state, words):
    if words != ["unload", "-n", "0"]:
        refuse(f"unknown {words}")


def modprobe(home, state, words):
    flags, (module, *parameters) = options(words, switches="-r")
    if module == "nfp":
        folder = home / "sys/module/nfp/parameters"
        given = dict(each.split("=") for each in parameters if not flags)
        for name, default in ("nfp_dev_cpp", "0"), ("nfp_pf_netdev", "1"):
            (folder / name).write_text("NY"[int(given.pop(name, default))] + "\n")
        if given:
            refuse(f"unknown parameters {given}")
    elif module not in ("vfio-pci", "igb_uio"):
        refuse(f"no module {module}")


def systemctl(home, state, words):
    if words not in (["start", "nfp-sdk6-rte"], ["stop", "nfp-sdk6-rte"]):
        refuse(f"unknown {words}")
    has_access = (home / "sys/module/nfp/parameters/nfp_dev_cpp").read_text() == "Y\n"
    state["service"] = words[0] == "start" and has_access and "server" not in state["faults"]


def devbind(home, state, words):
    flags, (address,) = options(words, "-b", "-u")
    link = home / "sys/bus/pci/devices" / address / "driver"
    link.unlink(missing_ok=True)
    if "-b" in flags and "declines" not in state["faults"]:
        (driver := home / "sys/bus/pci/drivers" / flags["-b"][0]).mkdir(parents=True, exist_ok=True)
        link.symlink_to(driver)


COMMANDS = {
    "nfp4build": nfp4build,
    "rtecli": rtecli,
    "nfp-rtsym": nfp_rtsym,
    "nfp-mem": nfp_mem,
    "nfp-nffw": nfp_nffw,
    "nfp-hwinfo": lambda home, state, words: only_options(words) or state["hardware"],
    "modprobe": modprobe,
    "modinfo": lambda *_: "nfp_dev_cpp:Enable NFP CPP user space access",
    "systemctl": systemctl,
    "dpdk-devbind.py": devbind,
    "weir-dpdk": lambda *_: refuse("DPDK did not start"),
}


def execute(home, program, *words):
    """Returns the output, or raises SystemExit."""
    name, words = Path(program).name, list(words)
    with (home / "state.json").open("r+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        state = json.load(file)
        with (home / "calls").open("a") as calls:
            print(json.dumps([name, *words]), file=calls)
        for fault in state["faults"]:
            if re.match(fault, " ".join([name, *words])):
                refuse("a fault that the test asked for")
        output = COMMANDS[name](home, state, words)
        seconds = state.pop("sleep", 0)
        file.seek(0)
        file.truncate()
        file.write(json.dumps(state))
    time.sleep(seconds)
    return output or ""
