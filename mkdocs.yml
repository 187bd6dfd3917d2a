site_name: Interlock
theme: readthedocs
strict: true
hooks: [tools/manual.py]
validation:
  anchors: warn
  unrecognized_links: warn
  omitted_files: warn
