schema_version: "1.1"
name: improve-skill
context:
  scaffold_script: scaffold.sh
