"""Much-installed packages, whose names are worth imitating, and real packages whose names come close to them."""

POPULAR = {
    "python": """aiohttp anthropic beautifulsoup4 boto3 botocore celery certifi charset-normalizer click colorama
        cryptography django fastapi flask gunicorn httpx jinja2 jsonschema keras langchain matplotlib networkx numpy
        openai opencv-python openpyxl packaging pandas paramiko pillow playwright psutil psycopg2 pydantic pygame
        pyinstaller pymongo pytest python-dateutil python-dotenv pyyaml redis requests scikit-learn scipy seaborn
        selenium setuptools sqlalchemy tensorflow torch torchvision tqdm transformers typing-extensions urllib3 uvicorn
        virtualenv websockets""",
    "node": """axios bcrypt body-parser chalk commander cross-env dayjs discord.js dotenv electron eslint ethers express
        fs-extra graphql jquery jsonwebtoken lodash moment mongodb mongoose node-fetch nodemailer nodemon playwright
        prettier puppeteer react react-dom react-router-dom request rimraf socket.io tailwindcss typescript underscore
        vitest webpack yargs""",
    "rust": "anyhow chrono hyper rayon regex reqwest rustls serde serde-json thiserror tokio tracing",
    "ruby": "bundler devise faraday nokogiri rails rspec rubocop sidekiq sinatra",
}
NEIGHBOURS = {
    "python": "boto grequests jinja openapi psycopg pyaml scapy torchx",
    "node": "bcrypto preact tslint args",
    "rust": "hyperx rustis",
    "ruby": "bundle device",
}
