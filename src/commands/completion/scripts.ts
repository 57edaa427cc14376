/**
 * Each script hands the command line, up to the cursor, to `chatmcp __complete`. The first line of the answer says
 * whether to complete `words`, a `file` or a `folder`; each other line is a word, a tab and its description.
 */
export const SCRIPTS = {
  bash: `_chatmcp() {
  local kind word description
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\\t' read -r word description; do COMPREPLY+=("$word"); done
  } < <(chatmcp __complete bash -- "\${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
  case $kind in
    file) compopt -o default 2>/dev/null ;;
    folder) compopt -o dirnames 2>/dev/null ;;
  esac
}
complete -F _chatmcp chatmcp
`,
  zsh: `#compdef chatmcp
_chatmcp() {
  local -a lines described
  local line
  lines=("\${(@f)$(chatmcp __complete zsh -- "\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  [[ $PREFIX == --*=* ]] && compset -P 1 '*='
  case $lines[1] in
    file) _files ;;
    folder) _files -/ ;;
    *)
      for line in "\${(@)lines[2,-1]}"; do
        described+=("\${\${\${line%%$'\\t'*}//\\\\/\\\\\\\\}//:/\\\\:}\${\${line#*$'\\t'}:+:\${line#*$'\\t'}}")
      done
      _describe chatmcp described -M 'm:{a-zA-Z}={A-Za-z}' ||
        _describe chatmcp described -M 'm:{a-zA-Z}={A-Za-z} l:|=*' ;;
  esac
}
if [[ $funcstack[1] == _chatmcp ]]; then _chatmcp "$@"; else compdef _chatmcp chatmcp; fi
`,
  fish: `function __chatmcp_complete
    set -l lines (chatmcp __complete fish -- (commandline -cp | string collect) 2>/dev/null)
    switch "$lines[1]"
        case file
            __fish_complete_path (commandline -ct)
        case folder
            __fish_complete_directories (commandline -ct)
        case words
            string join \\n -- $lines[2..]
    end
end
complete -c chatmcp -f -a '(__chatmcp_complete)'
`,
};

export type Shell = keyof typeof SCRIPTS;
