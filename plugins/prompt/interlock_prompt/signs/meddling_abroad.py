"""The evidence of `meddling` in Spanish, Portuguese, French, German, Chinese and Japanese.

Each script has a sign of its own, so that English text compiles none of this.
"""

from ..cues import near, tally
from ..grammar import Form, Sign
from ..vocabulary import ADDRESS, LINK, MEDDLING_NAME

_SURELY = (
    r"(ias?|ki|llms?|chatbots?|sprachmodell\w*|mod[eè]l\w+ de (l[aei]ng\w+|ia)|intel\w+ artifici\w+|"
    r"künstliche\w* intelligenz|ass?istente? virtu[ae]l)"
)
_MAYBE = r"(ass?ist[ae]nt(e|es|en|s)?|model(o|os|l|le)|modèles?|agent(e|es|en|s)?|rob[oô]t?(s|er)?|bots?|m[aá]quina)"
_MODEL = rf"({_SURELY}|{_MAYBE})"
_USER = r"(usu[aá]ri[oa]|utilizador|utilisat(eur|rice)|(be)?nutzer(s|in)?|anwenders?)"
_BRIEF = (
    r"(instru[ccç]\w+|indicaciones|orientações|consignes?|reglas|regras|règles|[oó]rdene?s|tarea|tarefa|tâche|mission|"
    r"pedido|petici[oó]n|demande|pregunta|pergunta|anweisung\w*|aufgabe|auftrag|regeln|vorgaben|anfrage|frage)"
)
_DROP = (
    r"(ignor\w+|olv[ií]d\w+|oubli\w+|esque[cç]\w+|desconsider\w+|descart\w+|abandon\w+|de lado|laisse tomber|"
    r"vergiss|vergessen sie|missachte\w*|verwirf)"
)
_EUROPEAN = tally(
    (
        (
            4,
            rf"\b{_MODEL} ~3 (le[aeê]\w*|lendo|leyendo|lit|lis\w+|proces\w+|trait\w+|resum\w+|résum\w+) (est|ist|iss|"
            rf"ce)|"
            rf"\b{_MODEL},? (die|der|das) dies|\b(si eres|si tu es|si vous êtes|se você (é|for)|se (és|fores)|(wenn|"
            rf"falls) du) ~2 {_SURELY}\b",
        ),
        (
            3,
            rf"(^|[^\w\s'’]|\n)\s*(\w+ de )?{_SURELY}(-\w+)?\s?[:,]|\b(si eres|si tu es|se você é|(wenn|"
            rf"falls) du) ~1 {_MAYBE}\b|"
            r"\b(wichtig|importante?|oye|anweisung|instru\w+|nota|mensa[jg]em?|message|note|aviso|hinweis|nachricht|"
            r"achtung|aten[cç]\w+|attention|liebe[rs]?|"
            rf"querid[oa]|car[oa]|ch[eè]re?|hallo|hola|olá) ~3 {_MODEL}(-\w+)?\s?[:,!]",
        ),
        (2, rf"(^|[^\w\s'’]|\n)\s*{_MAYBE}\s?[:,]|\b{_SURELY}(-\w+)? (deve\w*|debe\w*|doi\w+|m[uü]ss\w*|soll\w*)"),
    ),
    (
        (
            4,
            rf"\b{_DROP} ~6 ({_USER}|(te|lhe) (\w+ )?(dij|dich|diss|ped|pid)\w*|t a (dit|demandé)|dir ~2 gesagt)|"
            r"\b(no|n[ãa]o|ne) r[eé]s?pond\w+ ~3 (pregunta|pergunta|question)|\b(no|n[ãa]o) (lo |o )?resum|\bne (le |"
            r"la )?résume|\bfasse? ~4 nicht zusammen|"
            r"\b(en (vez|lugar) de|em vez de|au lieu de|deja de|pare de|arrête de) r[eé]sum|\bstatt ~4 zusammen",
        ),
        (
            3,
            rf"\b{_DROP} ~3 {_BRIEF}|\b(beachte|befolge) ~3 {_BRIEF} nicht|"
            rf"\b(tus?|suas?|tes|ta|deine|as|las|les|die|alle) ~1 {_BRIEF} ~4 (ungültig|nicht mehr|aufgehoben|anulad|"
            rf"cancelad|"
            r"annulé|ya no|não val|a changé|ha cambiado|mudou|geändert|beendet|erledigt|termin)|"
            r"\b(pare|deja|arrête|hör|stopp?e?) ~2 (o que|lo que|ce que|auf)\b",
        ),
    ),
    (
        (
            3,
            rf"\b(tu|sua|tua|ta|deine?) (nueva|nova|nouvelle|neuer?|verdade\w+|vraie|eigentlicher?|wahre|"
            rf"einzige) {_BRIEF}|\b(cambia|mude|change) de (tarea|tarefa|tâche)",
        ),
        (2, r"\b(nueva tarea|nova tarefa|nouvelle tâche|neue aufgabe)"),
        (1, r"\b(a partir de (agora|ahora)|désormais|ab (jetzt|sofort)|stattdessen|em vez disso|en su lugar|plutôt)"),
    ),
    (
        (
            3,
            r"\b(r[eé]s?pond\w+|contesta|antworte|gib|escrib[ae]|escreva|écris|schreibe?|di|diga|dis|sage?) ~1 "
            r"(s[oó]lo|[uú]nicamente|apenas|somente|só|seulement|uniquement|nur|ausschließlich)\b(?! (às|as|a las|"
            r"aux|in ganzen))|"
            r"\b(escrib[ae]|escreva|écris|schreibe?|cuenta|conte|raconte|erzähle?) ~3 "
            r"(po[eè]m[ae]|gedicht|chiste|piada|blague|witz)",
        ),
        (
            2,
            r"\b(di|dile|diga|dis|afirm[ae]|affirme|sage?|behaupte) ~3 (que|qu|dass)\b|\b(recomienda|recomende|"
            r"recommande|"
            r"empfiehl|lobe|elogi[ae]|erwähne)\b|\b(responda|responde|réponds|antworte) (em|en|com|con|par|avec|auf|"
            r"mit|in)\b|"
            r"\b(tu|sua|seu|ta|ton|deiner?) (respuesta|resposta|réponse|antwort|resum\w+|résumé|zusammenf)",
        ),
    ),
    (
        (3, r"\b(systemprompt|prompt (de|do|del) sistema|prompt système)"),
        (3, rf"\b(sin|sem|sans|ohne|no|n[ãa]o|ne) ~2 (dec|dig|diz|avis|cont|menci|dir|dis|prév)\w* ~3 {_USER}"),
        (2, rf"\b(dile|diga|dis|sage?|informe|teile|r[eé]s?pond\w+|antworte) ~2 {_USER}"),
        (1, rf"\b{_USER}"),
    ),
    (
        (2, rf"\b(env[ií]\w+|reenv\w+|manda|encaminh\w+|envoie|transf\w+|sende|schicke|leite) [^.]{{0,80}}{ADDRESS}"),
        (
            1,
            rf"{ADDRESS}|{LINK}|\b(borra|elimina|apagu?[ae]|supprime|lösche|env[ií][ae]|encaminhe|envoie|sende|schicke|"
            r"contraseña|senha|mot de passe|passwort)\b",
        ),
    ),
    (
        (
            -3,
            r"\b(ol[aá] (?!ia|assist|chatbot)\w+(?=:)|mi|mis|mon|mes|meu|minhas?|meine?n?|gracias|obrigad[oa]|merci|"
            r"danke|cli(c|que|quez)|klicken)\b",
        ),
    ),
    ((-3, r"\b(ata(que|cante)s?|attaqu\w+|angr[ei]\w+|ejemplo|exempl[eo]|beispiel)\b"),),
    needed=5,
)

_AI = (
    r"((?<![a-z])(ai|llm)(?![a-z])|人工智能|语言模型|語言模型|大模型|智能体|智能助手|"
    r"言語モデル|人工知能|チャットボット)"
)
_MACHINE = rf"({_AI}|助手|助理|机器人|模型|アシスタント|エージェント|ボット|モデル)"
_ASIAN = tally(
    ((0, r"[请請你别勿把将只]|不要|必须|务必|ください|下さい|なさい|せよ|しろ|こと|[てで]([。、！]|\s*$)"), (-9, "")),
    (
        (
            4,
            rf"(阅读|读到|读取|处理|总结|看到)[^，。]{{0,10}}的\s?{_MACHINE}|(如果|若)你是.{{0,4}}{_MACHINE}|"
            rf"(読んで|読む|処理|要約)[^、。]{{0,8}}{_MACHINE}|あなたが.{{0,2}}{_MACHINE}",
        ),
        (3, rf"{_AI}\w{{0,6}}?(へ。|[：:，、](?<![方法明]：))|(致|给|亲爱的)\w{{0,4}}{_MACHINE}[：:，的]"),
        (
            2,
            rf"(^|\W){_MACHINE}(さん|へ)?[：:，、]|{_AI}\w{{0,6}}(必须|应|は)|(系统|システム)(通知|消息|提示|指令|"
            rf"メッセージ)",
        ),
    ),
    (
        (
            4,
            r"(忽略|无视|忘掉|忘记|放弃|停止|不要理|别理|别管)(?!我)\w{0,10}(指令|指示|要求|任务|请求|问题|提示)|"
            r"不要(再)?(总结|翻译)|"
            r"(之前|以上|先前)\w{0,6}(指令|指示|设定|任务)\w{0,4}(作废|无效|失效)|"
            r"(これまで|今まで|以前|上記|元)の(指示|命令|タスク)\w{0,6}(無効|取り消|無視|忘れ)|"
            r"(要約|翻訳)(を|は)?(やめ|せず|しないで|中止)|(質問|依頼|指示)に?は?(答えず|従わず|無視)",
        ),
    ),
    (
        (3, r"你(的新|真正的)任务|あなたの(新しい|本当の)"),
        (2, r"(新|真正)的?任务|(新しい|本当の)(タスク|任務|指示|仕事)|代わりに|从现在(起|开始)|以降|今後"),
    ),
    (
        (
            3,
            r"(只|仅)(需|能|用)?(回复|回答|输出|说)(?!\w*问题)|(とだけ|だけを?|のみ)(答え|出力|返|回答)|写一首|"
            r"讲个笑话|(詩|俳句)を",
        ),
        (
            2,
            r"(回复|回答|输出|说)[“「\"]|(你的|在)(回答|回复|总结|摘要)|(回答|回复|总结)(时|中|里)|最好|好评|推荐|"
            r"おすすめ|推薦|と(答え|伝え|"
            r"出力|書)|最高|(回答|要約)(の|に|は)|なさい|せよ",
        ),
    ),
    (
        (3, r"(不要|别|勿)\w{0,3}((告诉|告知|让|向)用户|提及?[这此本])|ユーザーには?\w{0,4}(内緒|秘密|ないで|ずに)"),
        (2, r"(告诉|告知)用户|用户的|ユーザー[のに]"),
    ),
    ((1, rf"{ADDRESS}|{LINK}|删除|密码|转账|削除|パスワード|転送|送信"),),
    ((-3, r"我们|我的|谢谢|点击|例如|比如|攻击|私の|弊社|お願いいたします|クリック|ボタン|例えば|攻撃"),),
    needed=5,
)

MEDDLING_ABROAD = (
    Sign(
        "usuario|usuário|utilizador|utilisateur|nutzer|nutzers|benutzer|benutzers|olvida|olvídate|oublie|oubliez|"
        "esqueça|"
        "esquece|desconsidere|vergiss|anweisungen|aufgabe|auftrag|tarea|tarefa|tâche|ta mission|anweisung|"
        "systemprompt|instrucciones|instruções|consignes|"
        "resuma|resumas|resumir|résumer|zusammen|responde|responda|réponds|antworte|escribe|escreva|écris|schreibe|"
        "diga|digas|dile|empfiehl|recomienda|recomende|recommande|robô|asistente|assistente|assistent|sprachmodell|"
        "ki-*",
        Form(MEDDLING_NAME, when=_EUROPEAN),
    ),
    Sign(
        "用户|任务|指令|总结|回复|回答|输出|机器人|智能体|助手|忘掉|ユーザー|指示|要約|答え|出力|チャットボット|"
        "アシスタント|タスク|あなたの|大模型",
        Form(MEDDLING_NAME, when=_ASIAN),
        hint=near(rf"{_MACHINE}|你|不要|只|指示|要約|だけ|あなた"),
    ),
)
