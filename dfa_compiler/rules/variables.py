"""The stock address and port variables, and the check of those that the user sets."""

import re
from collections.abc import Mapping, Sequence

from dfa_compiler.model import CompileError, SourceFile
from dfa_compiler.rules.errors import RuleError, did_you_mean, shown
from dfa_compiler.rules.lists import ListParser
from dfa_compiler.rules.spaces import ADDRESSES, PORTS
from dfa_compiler.rules.values import refuse_curly_quotes
from dfa_compiler.text_files import without_utf16

STOCK_ADDRESSES = {
    "HOME_NET": "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]",
    "EXTERNAL_NET": "!$HOME_NET",
    "AIM_SERVERS": "$EXTERNAL_NET",
    "DC_SERVERS": "$HOME_NET",
    "DNP3_CLIENT": "$HOME_NET",
    "DNP3_SERVER": "$HOME_NET",
    "DNS_SERVERS": "$HOME_NET",
    "ENIP_CLIENT": "$HOME_NET",
    "ENIP_SERVER": "$HOME_NET",
    "FTP_SERVERS": "$HOME_NET",
    "HTTP_SERVERS": "$HOME_NET",
    "MODBUS_CLIENT": "$HOME_NET",
    "MODBUS_SERVER": "$HOME_NET",
    "SIP_SERVERS": "$HOME_NET",
    "SMTP_SERVERS": "$HOME_NET",
    "SNMP_SERVERS": "$HOME_NET",
    "SQL_SERVERS": "$HOME_NET",
    "SSH_SERVERS": "$HOME_NET",
    "TELNET_SERVERS": "$HOME_NET",
}

STOCK_PORTS = {
    "DNP3_PORTS": "20000",
    "FILE_DATA_PORTS": "[$HTTP_PORTS,110,143]",
    "FTP_PORTS": "21",
    "GENEVE_PORTS": "6081",
    "GTP_PORTS": "[2123,2152,3386]",
    "HTTP_PORTS": "80",
    "MODBUS_PORTS": "502",
    "ORACLE_PORTS": "1521",
    "SHELLCODE_PORTS": "!80",
    "SIP_PORTS": "[5060,5061,5600]",
    "SSH_PORTS": "22",
    "TEREDO_PORTS": "3544",
    "VXLAN_PORTS": "4789",
}

_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_USE = re.compile(rb"\$([A-Za-z0-9_.-]+)")


def with_stock_values(overrides: Mapping[str, str]) -> dict[str, str]:
    """All variables by name. Raises CompileError unless each is a list of addresses or ports."""
    given = {
        name.removeprefix("$"): value.strip().strip("\"'") for name, value in overrides.items()
    }
    for name in given:
        if not _NAME.fullmatch(name):
            raise CompileError(
                f"a variable needs a name of letters, digits and _, not {shown(name)}"
            )
    variables = STOCK_ADDRESSES | STOCK_PORTS | given
    if "EXTERNAL_NET" not in given and _home_is_everywhere(variables):
        variables["EXTERNAL_NET"] = "any"
    addresses, ports = ListParser(ADDRESSES, variables), ListParser(PORTS, variables)
    # The user's own come first: a stock variable that fails is then not the cause.
    for name in given | variables:
        if name in STOCK_ADDRESSES:
            parsers = [addresses]
        elif name in STOCK_PORTS:
            parsers = [ports]
        else:
            parsers = [addresses, ports]
        causes = [_fault(parser, variables[name]) for parser in parsers]
        if all(causes):
            hint = "" if name in given else f"; set {name} too"
            raise CompileError(f"variable {name}: {', and '.join(dict.fromkeys(causes))}{hint}")
    return variables


def warnings_of_unused(given: Mapping[str, str], sources: Sequence[SourceFile]) -> list[str]:
    """A misspelt name would silently leave the stock value in force."""
    stock = STOCK_ADDRESSES | STOCK_PORTS
    names = [name for each in given if (name := each.removeprefix("$")) not in stock]
    if not names:
        return []
    texts = [
        ascii(list(given.values())).encode(),
        *(without_utf16(source.data) for source in sources),
    ]
    used = {name.decode() for text in texts for name in _USE.findall(text)}
    return [
        f"no rule uses the variable {name}{did_you_mean(name.upper(), stock)}"
        for name in names
        if name not in used
    ]


def _home_is_everywhere(variables: Mapping[str, str]) -> bool:
    """Whether HOME_NET leaves no address for its negation."""
    parser = ListParser(ADDRESSES, variables)
    return not _fault(parser, "$HOME_NET") and bool(_fault(parser, "!$HOME_NET"))


def _fault(parser: ListParser, value: str) -> str:
    try:
        refuse_curly_quotes(value)
        parser.parse(value)
    except RuleError as error:
        return str(error)
    return ""
