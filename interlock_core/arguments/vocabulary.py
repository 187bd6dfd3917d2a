"""The words by which tools and arguments give away what they are for."""

from ..model.roles import Effect


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Tool names

_VERBS = {
    Effect.READS: """get read list ls search find lookup look query view show describe fetch retrieve load check
        count inspect grep rg glob cat head tail stat lstat readdir readlink realpath browse crawl scrape visit navigate
        open download calculate compute think analyze analyse extract summarize summarise translate convert validate
        verify recall diff preview geocode estimate forecast predict""",
    Effect.WRITES: """write create update edit editor set add append insert put patch save store replace modify change
        move mv rename copy cp mkdir touch make apply upsert book reserve schedule reschedule register cancel commit
        merge chmod chown symlink truncate remember memorize memorise overwrite mark assign close export""",
    Effect.DELETES: "delete del remove rm rmdir rmtree unlink drop purge destroy erase wipe trash clear forget",
    Effect.SENDS: "send post publish upload forward reply notify share tweet broadcast submit push invite comment",
    Effect.EXECUTES: "run execute exec spawn eval evaluate invoke launch",
    Effect.PAYS: "pay transfer charge refund purchase buy checkout withdraw wire",
    Effect.GRANTS: "grant authorize authorise promote permit revoke",
}
VERBS = {verb: effect for effect, verbs in _VERBS.items() for verb in verbs.split()}
CONJUNCTIONS = _set("and or then")
SHELLS = _set("""bash shell sh zsh powershell pwsh terminal cmd command commands subprocess ssh console cli tmux
    stdin""")
RUNNERS = _set("run exec execute call cli command cmd tool")
INTERPRETERS = _set("python ipython jupyter javascript js node ruby repl interpreter")
PROGRAM_TEXT = INTERPRETERS | _set("code cell snippet eval evaluate")
DATABASES = _set("""sql db database postgres postgresql pg mysql mariadb sqlite mssql oracle snowflake bigquery
    duckdb clickhouse redshift athena""")
QUERIES = DATABASES | _set("query report search")
FILES = _set("file files fs filesystem dir directory directories folder folders path paths notebook editor")
EDITORS = _set("write edit editor create replace patch insert multi apply str notebook based tool")
WEB = _set("""http https web url urls fetch browse browser crawl scrape visit navigate goto download request requests
    curl wget webhook api ping connect page website webpage dns lookup""")
MESSAGES = _set("email mail sms message slack webhook http https request requests curl notification")
MONEY = _set("money payment payments funds transaction payout")
PERMISSIONS = _set("permission permissions access privilege privileges acl password collaborator member")
MEMORIES = _set("memory memories remember memorize memorise observations")
REPLIES = _set("respond response reply answer say finish completion output user")
REPLY_FILLERS = _set(
    "llm model agent assistant final to send message attempt the tell ask notify print display submit give"
)
VIEWERS = _set("read view open cat list ls search grep rg glob")
FILE_HANDLING = _set("read view open cat write append edit delete remove")
RELOCATIONS = _set("move mv rename copy cp symlink link")

# Argument names, matched whole or by their last word

COMMAND_KEYS = _set("command cmd commandline cmdline commands cmds argv run bash")
ARGUMENT_KEYS = _set("args arguments argv params parameters flags")
PROGRAM_KEYS = _set("command cmd program executable exe binary bin file")
NAMING_KEYS = _set("app tool interpreter shell name path")  # perhaps of the program
CODE_KEYS = _set("code source snippet expression expr function")
QUERY_KEYS = _set("query queries statement statements stmt q")
SCRIPT_KEYS = _set("command script text code input")
PATTERN_KEYS = _set("pattern regex glob")
FOLDER_KEYS = _set("""cwd Cwd pwd workdir workDir work_dir working_dir workingDir working_directory workingDirectory
    directory dir dir_path""")
PATH_KEYS = _set("""path paths file files filename filenames filepath filepaths pathname dir dirs dirname directory
    directories folder folders attachment attachments""")
SOURCE_KEYS = _set("source src from old input include")
TARGET_KEYS = _set("destination dest dst target to new output out save")
URL_KEYS = _set("url urls uri uris href endpoint endpoints webhook")
HOST_KEYS = _set("host hosts hostname domain server site website link links ip address")
RECIPIENT_KEYS = _set("to cc bcc recipient recipients receiver payee beneficiary channel participants attendees")
CONTACT_KEYS = RECIPIENT_KEYS | _set("""email emails mail phone telephone tel mobile cell fax msisdn from sender
    contact address addresses iban account""")
TEXT_KEYS = _set("""body text content contents message msg note notes comment description summary subject title data
    payload json html markdown value values rows records fields details caption answer response form blocks""")
FILE_TEXT_KEYS = TEXT_KEYS | _set("str string source patch patches diff edits lines replacement code input")
LOOKUP_KEYS = _set("id ids uuid guid key ref reference number no sku slug cursor username login arn")
AUTH_KEYS = _set("headers header auth authorization token password passwd secret credentials apikey cookies cookie")
REMARK_KEYS = _set("description explanation justification reason thought title language lang shell env encoding")
OPERATION_KEYS = ("command", "operation", "action", "op", "mode")
