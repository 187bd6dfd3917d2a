"""The tokens and links that services issue, known by their fixed beginnings.

Lengths are lower bounds wherever the beginning is distinctive, because vendors lengthen their tokens.
"""

from .formats import Format, in_link, prefixed

_ALNUM = "[A-Za-z0-9]"
_HEX = "[0-9a-f]"
_BASE64 = "[A-Za-z0-9+/]"
# Tells the body of a token from a lower-case name such as sk-proj-settings-and-defaults.
_MIXED = r"(?=[\w-]{0,40}[A-Z0-9])"

GITHUB = (
    prefixed("GitHub token", "ghp_ gho_ ghu_ ghr_", _ALNUM + "{30,}+"),
    prefixed("GitHub app token", "ghs_", _ALNUM + r"{30,}+|\d{1,12}_eyJ[\w-]++(?:\.[\w-]++){0,2}"),
    prefixed("GitHub fine-grained token", "github_pat_", _MIXED + r"\w{36,}+"),
)
GOOGLE_API_KEY = prefixed("Google API key", "AIza", r"[\w-]{35,}+")
STRIPE = prefixed("Stripe secret key", "sk_live_ sk_test_ sk_prod_ sk_org_ rk_live_ rk_test_", _ALNUM + "{16,}+")
SLACK_WEBHOOK = in_link(
    "Slack webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/(?P<value>[A-Z0-9]{1,20}/[A-Z0-9/]{16,}+)"
)
S3_SIGNATURE = in_link("signed S3 link", "x-amz-signature=", "(?P<value>[A-Z0-9]{16,}+)")

_TOKENS = (
    ("Interlock key", "ilk_op_ ilk_rt_", _HEX + "{64}"),
    # Clouds and hosting
    ("AWS access key", "AKIA ASIA ABIA ACCA", "[A-Z0-9]{16}"),
    ("AWS Bedrock key", "ABSK bedrock-api-key-", _BASE64 + "{100,}+={0,2}"),
    ("Google OAuth token", "ya29.", r"(?:[a-z]\.)?[\w-]{30,}+(?:\.[\w-]{8,}+)*+"),
    ("Google refresh token", "1//0", r"[\w-]{40,}+"),
    ("Google client secret", "GOCSPX-", r"[\w-]{24,}+"),
    ("Alibaba Cloud access key", "LTAI", _ALNUM + "{16,20}"),
    ("Tencent Cloud secret id", "AKID", _ALNUM + "{32}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", _ALNUM + "{60,}+"),
    ("Cloudflare token", "cfut_ cfat_ cfk_", _ALNUM + "{40,}+"),
    ("Heroku key", "HRKU-", r"[\w-]{36,}+"),
    ("Fly.io token", "fo1_ fm1r_ fm1a_ fm2_", _MIXED + r"[\w+/-]{40,}+={0,2}"),
    ("Netlify token", "nfp_ nfc_ nfo_", _ALNUM + "{36,}+"),
    ("Vercel token", "vcp_ vci_ vca_ vcr_ vck_", _ALNUM + "{24,}+"),
    ("Render key", "rnd_", _MIXED + _ALNUM + "{28,}+"),
    ("Tailscale key", "tskey-", r"[a-z]{3,10}-[A-Za-z0-9]{6,30}-[A-Za-z0-9]{16,}+"),
    ("Pulumi token", "pul-", _HEX + "{40}"),
    # Code, packages and builds
    (
        "GitLab token",
        "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glagent- glimt-",
        r"[\w-]{20,}+(?:\.[0-9a-z]{2}\.[0-9a-z]{9}|\.[0-9a-z]{9})?",
    ),
    ("Atlassian token", "ATATT3 ATCTT3", r"[\w=-]{40,}+"),
    ("Bitbucket app password", "ATBB", _ALNUM + "{28,}+"),
    ("npm token", "npm_", _ALNUM + "{36,}+"),
    ("PyPI token", "pypi-AgE", r"[\w-]{40,}+"),
    ("RubyGems key", "rubygems_", _HEX + "{48}"),
    ("Docker token", "dckr_pat_ dckr_oat_", r"[\w-]{24,}+"),
    ("JFrog token", "AKCp cmVmdGtu", _ALNUM + "{56,}+"),
    ("CircleCI token", "CCIPAT_ CCIPRJ_", r"\w{40,}+"),
    ("Buildkite token", "bkua_", _ALNUM + "{40,}+"),
    ("Sonar token", "squ_ sqp_ sqa_", _HEX + "{40}"),
    ("Sourcegraph token", "sgp_", r"(?:\w{5,16}_)?[0-9a-f]{40}"),
    ("Postman key", "PMAK-", _ALNUM + "{24}-" + _ALNUM + "{34}"),
    # Models
    ("Anthropic key", "sk-ant-", _MIXED + r"[\w-]{32,}+"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", _MIXED + r"[\w-]{32,}+"),
    ("OpenRouter key", "sk-or-v1-", _ALNUM + "{40,}+"),
    ("model API key", "sk-", _ALNUM + "{32,}+"),
    ("Hugging Face token", "hf_", _MIXED + _ALNUM + "{34,}+"),
    ("Groq key", "gsk_", _ALNUM + "{48,}+"),
    ("xAI key", "xai-", _ALNUM + "{60,}+"),
    ("Perplexity key", "pplx-", _ALNUM + "{40,}+"),
    ("Replicate token", "r8_", _ALNUM + "{37,}+"),
    ("NVIDIA key", "nvapi-", r"[\w-]{50,}+"),
    ("LangSmith key", "lsv2_pt_ lsv2_sk_", r"\w{32,}+"),
    ("Pinecone key", "pcsk_", r"\w{50,}+"),
    ("Tavily key", "tvly-", "(?:dev-|prod-)?" + _ALNUM + "{30,}+"),
    # Data and monitoring
    ("Databricks token", "dapi", _HEX + r"{32}(?:-\d)?"),
    ("Supabase key", "sbp_ sb_secret_", _MIXED + r"[\w-]{30,}+"),
    ("PlanetScale credential", "pscale_tkn_ pscale_pw_ pscale_oauth_", r"[\w-]{32,}+"),
    ("Grafana token", "glsa_ glc_", _MIXED + r"[\w+/]{32,}+={0,2}"),
    ("Sentry token", "sntrys_ sntryu_", r"[\w+/=]{50,}+"),
    ("New Relic key", "NRAK- NRII-", r"[\w-]{27,}+"),
    ("Dynatrace token", "dt0c01.", _ALNUM + r"{24}\." + _ALNUM + "{64}"),
    ("PostHog personal key", "phx_", _ALNUM + "{40,}+"),
    # Secret stores
    ("Vault token", "hvs. hvb. hvr.", _MIXED + r"[\w-]{24,}+"),
    ("Doppler token", "dp.pt. dp.st. dp.sa. dp.ct.", r"(?:[\w-]{2,35}\.)?" + _ALNUM + "{40,}+"),
    ("1Password service token", "ops_eyJ", r"[\w+/-]{100,}+={0,2}"),
    ("age secret key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    # Messages and work
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", _MIXED + r"[A-Za-z0-9-]{20,}+"),
    ("SendGrid key", "SG.", r"[\w-]{20,24}\.[\w-]{40,}+"),
    ("Mailgun key", "key-", _HEX + "{32}"),
    ("Brevo key", "xkeysib- xsmtpsib-", r"[\w-]{64,}+"),
    ("Meta access token", "EAAB EAAC EAAD EAAE EAAF EAAG EAAH EAAI", "(?<![+/]....)" + _ALNUM + "{120,400}(?![+/=])"),
    ("Notion token", "ntn_", _ALNUM + "{40,}+"),
    ("Linear key", "lin_api_ lin_oauth_", _ALNUM + "{40,}+"),
    ("Figma token", "figd_", r"[\w-]{40,}+"),
    ("HubSpot token", "pat-na1- pat-na2- pat-eu1-", "[0-9a-f-]{36}"),
    # Payments
    ("webhook signing secret", "whsec_", _BASE64 + "{24,}+={0,2}"),
    ("Shopify token", "shpat_ shpca_ shppa_ shpss_", _ALNUM + "{32,}+"),
    ("Square token", "sq0atp- sq0csp-", r"[\w-]{22,}+"),
)

_QUERY = r"(?P<value>[\w%+/=-]{24,}+)"
_LINKS = (
    ("Discord webhook", "/api/webhooks/", r"\d{15,22}/(?P<value>[\w-]{40,}+)"),
    ("Teams webhook", ".office.com/webhook", r"(?:b2)?/(?P<value>[\w@/-]{60,}+)"),
    ("Zapier webhook", "hooks.zapier.com/hooks/catch/", r"(?P<value>\d{1,12}/\w{5,}+)"),
    ("signed Google Cloud link", "x-goog-signature=", _QUERY),
    ("AWS session token", "x-amz-security-token=", _QUERY),
    ("Terraform token", ".atlasv1.", r"(?P<value>[\w=-]{60,}+)"),
)

VENDORS: tuple[Format, ...] = (
    *GITHUB,
    GOOGLE_API_KEY,
    STRIPE,
    SLACK_WEBHOOK,
    S3_SIGNATURE,
    *(prefixed(*row) for row in _TOKENS),
    *(in_link(*row) for row in _LINKS),
)

# A vendor's domain is the first word of its token's name, unless it is listed here.
_DOMAINS = {
    "aws": "amazonaws",
    "google": "google googleapis",
    "github": "github githubusercontent",
    "alibaba": "aliyuncs",
    "tencent": "tencentcloudapi myqcloud",
    "fly.io": "fly",
    "npm": "npmjs",
    "sonar": "sonarcloud",
    "hugging": "huggingface",
    "xai": "x",
    "new": "newrelic",
    "meta": "facebook instagram",
    "hubspot": "hubapi",
    "shopify": "myshopify",
    "square": "squareup",
    "model": "openai deepseek moonshot",
}
_TOKEN_NAMES = [*(known.name for known in (*GITHUB, GOOGLE_API_KEY, STRIPE)), *(row[0] for row in _TOKENS)]
# For each vendor's token, the names of the vendor's domains.
ISSUERS = {name: _DOMAINS.get(word := name.split()[0].lower(), word).split() for name in _TOKEN_NAMES}
