site_name: ctxverify
site_description: Exact, certified answers about learned predictors, and a paper's proofs as tests
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [tools/site_hooks.py]

theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [site.css]

validation:
  omitted_files: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            docstring_section_style: table
            heading_level: 3
            members: false
            separate_signature: true
            line_length: 100
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - Glossary: glossary.md
  - Certify a predictor: [halfspaces.md, models.md, local.md, certificates.md]
  - Grade in-context learning: [tasks.md, grading.md, batches.md, bounds.md, curves.md]
  - Check a paper: [prover.md, strategies.md, steps.md, steps-reference.md, proofs.md]
  - Reference: [api.md, commands.md, files.md, algebra.md, speed.md, architecture.md, CHANGELOG.md]
