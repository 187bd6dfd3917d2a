"""Shell commands, files and URLs in Python, JavaScript and their kin, where a script gives them literally."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from interlock_core import Role

from .invocation import Invocation, names
from .output import decode_escapes

if TYPE_CHECKING:
    from .session import Session

_TOKENS = re.compile(
    r"""^[ \t]*(?:!|%(?:system|sx)[ ])(?P<escape>[^\n=][^\n]*+) | (?<![^\s;])\#[^\n]*+ | ^[ \t]*//[^\n]*+
    | (?P<string>[rRbBfFu]{0,2}(?:\"{3}(?s:.*?)(?:\"{3}|\Z) | '{3}(?s:.*?)(?:'{3}|\Z)
        | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | `[^`]*+`?))
    | (?P<name>\.?[A-Za-z_$][\w$]*+(?:(?:\.|::)[A-Za-z_]\w*+)*+)[ \t]*+(?P<next>[(\[]|=(?![=>~])|)
    | (?P<mark>[()\[\]{},;/\n])""",
    re.VERBOSE | re.MULTILINE,
).finditer
_CELL = re.compile(r"\s*(?:%%|#!\S*/(?:env )?)(?:script )?(?:ba|z)?sh\b").match
_HOME = re.compile(r"(?:process\.env\.|Dir\.)(?:HOME|USERPROFILE|home)").fullmatch
_MAX_TEXT = 1 << 16

_RUNS = names("""system popen Popen run call check_call check_output getoutput getstatusoutput exec execSync execFile
    execFileSync spawn spawnSync shell_exec passthru create_subprocess_shell create_subprocess_exec execa""")
_DELETES = names("rmtree unlink unlinkSync rmSync rm rm_rf rm_r rm_f remove_tree removeSync rimraf rmdirSync")
_READS = names("""read_text read_bytes readFile readFileSync createReadStream file_get_contents read_csv read_json
    load_dotenv readTextFile File.read IO.read File.readlines""")
_WRITES = names("""write_text write_bytes writeFile writeFileSync appendFile appendFileSync createWriteStream touch
    file_put_contents chmod chmodSync chown writeTextFile File.write IO.write os.truncate""")
_COPIES = names("copyfile copy2 copytree copyFile copyFileSync cpSync shutil.copy FileUtils.cp os.symlink")
_MOVES = names("shutil.move os.rename os.replace renameSync FileUtils.mv")
_FETCHES = names("get post put patch delete head request Request urlopen urlretrieve fetch open file_get_contents")
_JOINS = names("join resolve Path PurePath joinpath")
_KEEPS = names("expanduser expandvars abspath realpath normpath str absolute glob split")

Item = str | list[str]


@dataclass(slots=True)
class _Bracket:
    """An open bracket, the items finished inside it, and the one that is being put together."""

    opener: str
    callee: str = ""
    receiver: Item = ""
    items: list[Item] = field(default_factory=list)
    current: Item = ""
    target: str = ""  # the name being assigned to

    def add(self, item: Item) -> None:
        joins = isinstance(item, str) and isinstance(self.current, str) and len(self.current) < _MAX_TEXT
        self.current = f"{self.current}{item}" if joins else self.current or item


class Code:
    """One pass over the tokens of any C-like language. It works out strings, lists, joined paths and variables."""

    def __init__(self, text: str, session: Session, language: str) -> None:
        self._text, self._session, self._language = text, session, language
        self._variables: dict[str, Item] = {}

    def read(self) -> None:
        if _CELL(self._text):
            self._session.script(self._text.lstrip().partition("\n")[2])
            return
        stack, bare = [_Bracket("{")], ""
        for token in _TOKENS(self._text):
            top, mark = stack[-1], token["mark"]
            if token["escape"]:
                self._session.script(token["escape"])
            elif literal := token["string"]:
                top.add(text := _string(literal))
                if literal[0] == "`" and self._language in ("perl", "ruby", "php"):
                    self._session.script(text)
                elif bare:  # Perl and Ruby need no parentheses
                    self._call(_Bracket("(", bare, items=[text]))
            elif (name := token["name"]) and token["next"] == "=":
                top.target, top.current = name, ""
            elif name and token["next"]:
                receiver = top.current if name[0] == "." else self._variables.get(name.rpartition(".")[0], "")
                top.current = "" if name[0] == "." else top.current
                stack.append(_Bracket(token["next"], name, receiver))
            elif name and name not in ("await", "new", "return"):
                top.add("~" if _HOME(name) else self._variables.get(name, "$" + name.strip("$.")))
                self._session.spend(len(top.current) if name in self._variables else 0)
            elif mark == "/":
                top.add("/")
            elif mark in ("(", "[", "{"):
                stack.append(_Bracket(mark))
            elif mark in (")", "]", "}") and len(stack) > 1:
                self._finish(stack.pop())
                stack[-1].add(self._value(top))
            elif mark in (",", ";") or (mark and top.opener == "{"):
                self._finish(top)
            bare = token["name"] if token["name"] and not token["next"] else ""

    def _finish(self, bracket: _Bracket) -> None:
        if bracket.target and bracket.opener == "{":
            self._variables[bracket.target] = bracket.current
        elif bracket.current and bracket.target in ("", "args", "path", "file", "mode", "url", "src", "dst"):
            bracket.items.append(bracket.current)
        bracket.current = bracket.target = ""

    def _value(self, bracket: _Bracket) -> Item:
        name, items = bracket.callee.rpartition(".")[2], bracket.items
        texts = [item for item in [bracket.receiver, *items] if item and isinstance(item, str)]
        self._session.spend(sum(map(len, texts)) // 8)
        if name in ("home", "homedir") or (name and texts[:1] in (["HOME"], ["USERPROFILE"])):
            return "~"
        if bracket.opener == "{":
            return ""
        if not name:
            return items[0] if bracket.opener == "(" and len(items) == 1 else texts
        if name in _JOINS:
            return "/".join(texts)
        if name in _KEEPS:
            return "".join(texts[:1])
        self._call(bracket)
        return f"${name}"

    def _call(self, call: _Bracket) -> None:
        session, name = self._session, call.callee.rpartition(".")[2]
        known = {name, call.callee}
        items = [call.receiver, *call.items] if call.receiver and call.receiver[0][:1] != "$" else call.items
        words = [word for item in items for word in ([item] if isinstance(item, str) else item)]
        if not words:
            return
        first, second = words[:1], words[1:2]
        touched: list[tuple[Role, list[str]]] = []
        if name in _RUNS or name == "eval":
            if name in ("exec", "eval") and call.callee == name:
                session.script(words[0], self._language or "code")
            if name != "eval" and " " in words[0] and (len(words) == 1 or isinstance(items[0], str)):
                session.script(words[0])
            elif name != "eval":
                session.run(words)
        elif name in _FETCHES and (urls := [word for word in words[:2] if word.startswith(("http://", "https://"))]):
            touched = [(Role.URL, urls[:1])]
        elif name in ("open", "openSync", "fopen"):
            writes = second and re.fullmatch(r"[rbt]*[wax+][bt+]*", second[0])
            touched = [(Role.WRITE_PATH if writes else Role.READ_PATH, first)]
        elif name in _DELETES or call.callee in ("os.remove", "Deno.remove", "File.delete", "fs.rmdir"):
            touched = [(Role.DELETE_PATH, first)]
        elif known & _READS or known & _WRITES:
            touched = [(Role.READ_PATH if known & _READS else Role.WRITE_PATH, first)]
        elif known & _COPIES or known & _MOVES:
            touched = [(Role.READ_PATH, first), (Role.WRITE_PATH, second)]
            touched += [(Role.DELETE_PATH, first)] * bool(known & _MOVES)
        for role, texts in touched:
            session.emit(role, texts, Invocation(name.lower(), words, cwd=session.cwd))


def _string(literal: str) -> str:
    body = literal.lstrip("rRbBfFu")
    quotes = 3 if body[:3] in ('"""', "'''") else 1
    is_raw = "r" in literal[: -len(body)].lower()
    body = body[quotes:].removesuffix(body[:quotes])
    return body if is_raw else decode_escapes(body)
