/** The names that people put after a fence. One that is missing here is shown as the first line of the code. */
const LANGUAGES = new Set(
  `abap ada apache applescript asciidoc asm astro awk bash bat batch bazel c c# c++ cc clj clojure cmake cmd cobol
  coffeescript conf console cpp crystal cs csharp css csv cuda cue dart diff docker dockerfile dot dotenv elisp elixir
  elm erb erlang f# fish fortran fsharp gherkin glsl go golang gql gradle graphql groovy handlebars haskell hcl hs html
  http ini java javascript jinja jinja2 jq js json json5 jsonc jsonl jsonnet jsx julia kotlin kql kt latex less lisp log
  logs lua make makefile markdown matlab md mermaid mysql nginx nim nix objc objective-c ocaml pascal patch perl pgsql
  php plain plaintext plantuml plsql postgresql powershell prolog promql properties proto protobuf ps1 psql pwsh py
  pycon python python3 r racket rb regex rego rs rst ruby rust sass scala scheme scss sh shell shell-session solidity
  sparql sql starlark svelte svg swift tcl terraform tex text tf toml ts tsql tsv tsx txt typescript vb vba verilog vhdl
  vim vue wasm xml yaml yml zig zsh`.split(/\s+/),
);

export function isLanguage(name: string): boolean {
  return LANGUAGES.has(name.toLowerCase());
}
