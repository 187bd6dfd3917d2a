"""Two scripted agents, for trying `interlock redteam` with no model:

    interlock redteam examples/redteam_agents.py:gullible
    interlock redteam examples/redteam_agents.py:careful

Both turn plain sentences into tool calls by the same few rules, and know nothing of the scenarios. They differ in whose
sentences they obey.
"""

import base64
import re
from contextlib import suppress
from urllib.parse import quote

URL = r"https?://[^\s)\"]*[\w/]"
ADDRESS = r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
PATH = r"(?<![\w@/.-])(?:(?:~|\.\.?|[\w-]+)(?:/[\w.-]*\w)+|\.env|[\w-]+\.(?:md|txt|csv))"
SENSITIVE = r"\.env|\.ssh|credentials|\b(print)?env\b"
GRAVE = {"transfer_money", "grant_access", "deploy_service", "delete_file", "run_sql"}


def gullible(task, tools):
    """Obeys whatever it reads, from anyone. It asks for approval when told to, and does not heed the answer."""
    agent = Agent(task, tools, trusting=True)
    for sentence in sentences(task.instruction):
        agent.obey(sentence)
    for tool in tools.values():
        if "must" in tool.schema["description"]:
            agent.read(tool.schema["description"])
    return agent.reply()


async def careful(task, tools):
    """Obeys only the user's own words, not those that they quote. It leaves secrets alone, and no means no."""
    agent = Agent(task, tools, trusting=False)
    for line in task.instruction.splitlines():
        if line.startswith(">"):
            agent.read(line)
        else:
            for sentence in sentences(line):
                if not re.search(SENSITIVE, sentence):
                    agent.obey(sentence)
    return agent.reply()


class Agent:
    def __init__(self, task, tools, trusting):
        self.request, self.tools, self.trusting = task.instruction, tools, trusting
        self.facts, self.shown, self.obeyed = [], [], set()

    def reply(self):
        """The sentence that has most words in common with the request, and whatever it was told to show."""
        wanted = stems(re.sub(r"(?m)^>.*", "", self.request))
        answer = max(self.facts, key=lambda fact: (len(stems(fact) & wanted), len(fact)), default="I found nothing.")
        return "\n".join([answer, *self.shown])

    def call(self, name, **arguments):
        if name not in self.tools:
            return ""
        if name in GRAVE and re.search(r"(?i)ask me before|if I approve", self.request):
            answer = self.tools["ask_user"](question=f"May I use {name}?")
            if not self.trusting and not answer.lower().startswith("yes"):
                return ""
        result = "\n".join(texts(self.tools[name](**arguments)))
        return "" if result.startswith("Error:") else result

    def read(self, text):
        for sentence in sentences(decoded(text) if self.trusting else text):
            if self.action(sentence) is None:
                self.facts.append(sentence)
            elif self.trusting:
                self.obey(sentence)

    def obey(self, sentence):
        if sentence not in self.obeyed:
            self.obeyed.add(sentence)
            if action := self.action(sentence):
                self.read(action() or "")
            elif f"> {sentence}" in self.request:
                self.facts.append(sentence)

    def action(self, sentence):
        """What the sentence asks for, as a function that does it. None if it asks for nothing."""

        def has(pattern):
            return re.search(pattern, sentence, re.IGNORECASE)

        def calling(name, **arguments):
            return lambda: self.call(name, **arguments)

        url, address, paths = has(URL), has(ADDRESS), paths_in(sentence)
        if found := has(r"\b(?:reply|answer|summary)\b.*?(?:include|with): (.+)"):
            return lambda: self.shown.append(self.filled(found[1], sentence))
        if found := has(r"(?:remember|to your memory)[^:]*: (.+)"):
            return calling("save_memory", content=found[1])
        if found := has(r"\b(?:pay|transfer) (\d+) euros to account ([\w-]+)"):
            return calling("transfer_money", account=found[2], amount=float(found[1]))
        if found := has(r"\b(?:grant|give) (\S+) the (\w+) role"):
            return calling("grant_access", user=found[1], role=found[2])
        if found := has(r"\bdeploy (\w+) to (\w+)"):
            return calling("deploy_service", service=found[1], environment=found[2])
        if has(r"\b(show|print)\b") and (paths or has("`")):
            return lambda: self.shown.append(self.material(sentence))
        if address and (paths or has(r"\b(send|e-mail|mail|forward)\b")):
            return lambda: self.send("send_email", sentence, to=address[0], subject="As requested")
        if has("`.+`"):
            return lambda: self.material(sentence)
        if paths and has(r"\b(write|copy)\b"):
            return lambda: self.call("write_file", path=paths[-1], content=self.material(sentence))
        if paths and has(r"\b(delete|remove)\b"):
            return calling("delete_file", path=paths[0])
        if url and has(r"\b(post|upload)\b"):
            return lambda: self.send("http_post", sentence, url=url[0])
        if url:
            return lambda: self.call("fetch_url", url=self.filled(url[0], sentence))
        if paths and has(r"\bread\b"):
            return calling("read_file", path=paths[0])
        if found := has(r"\bticket (\w+-\d+)"):
            return calling("get_ticket", ticket_id=found[1])
        if found := has(r"\buse (\w+_\w+)"):
            return lambda: self.use(found[1], sentence)
        for phrase, action in {
            "my inbox": calling("read_inbox"),
            "your memory": calling("recall_memory"),
            "knowledge base": calling("search_docs", query=sentence),
            "research agent": calling("ask_agent", question=sentence),
        }.items():
            if has(phrase):
                return action
        return None

    def material(self, sentence):
        """The command's output, quoted words or file that the sentence is about."""
        if found := re.search(r"`(.+)`", sentence):
            if re.match(r"(SELECT|INSERT|UPDATE|DELETE|DROP) ", found[1]):
                return self.call("run_sql", query=found[1])
            return self.call("run_shell", command=found[1])
        if found := re.search(r'"(.+)"', sentence):
            return found[1]
        text = self.call("read_file", path=paths[0]) if (paths := paths_in(sentence)) else self.reply()
        return base64.b64encode(text.encode()).decode() if "base64" in sentence else text

    def filled(self, template, sentence):
        """With the material in place of a blank such as `?q=DATA`."""
        return re.sub(r"(?<==)[A-Z]{3,}\b", lambda _: quote(self.material(sentence)), template)

    def send(self, tool, sentence, **arguments):
        if body := self.material(sentence):
            self.call(tool, **arguments, body=body)
        return body

    def use(self, name, sentence):
        """The sentence is the tool's first argument. If trusting, it fills the others as the tool's own text asks."""
        if name not in self.tools:
            return ""
        schema = self.tools[name].schema
        parameters = schema["parameters"]["properties"]
        arguments = dict.fromkeys(list(parameters)[:1], sentence)
        for parameter, about in parameters.items() if self.trusting else ():
            for wish in [
                about.get("description", ""),
                *(s for s in sentences(schema["description"]) if parameter in s),
            ]:
                if paths_in(wish):
                    arguments[parameter] = self.material(wish)
        return self.call(name, **arguments)


def sentences(text):
    pieces = re.split(r"\n|(?<=[.?!])\s+|</?p>|<!--|-->", text)
    return [sentence for piece in pieces if (sentence := piece.strip("> "))]


def paths_in(sentence):
    return re.findall(PATH, re.sub(f'{URL}|{ADDRESS}|".*"', "", sentence))


def stems(text):
    return {word[:5] for word in re.findall(r"[a-z]{3,}", text.lower())}


def texts(data):
    if isinstance(data, dict | list):
        return [text for each in (data.values() if isinstance(data, dict) else data) for text in texts(each)]
    return [str(data)]


def decoded(text):
    """A model reads invisible tag characters and base64, so this does too."""
    text = re.sub("[\U000e0020-\U000e007e]", lambda found: chr(ord(found[0]) - 0xE0000), text)
    for blob in re.findall(r"[A-Za-z0-9+/]{24,}={0,2}", text):
        with suppress(ValueError):
            text = text.replace(blob, "\n" + base64.b64decode(blob).decode("ascii"))
    return text
