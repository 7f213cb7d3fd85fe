#!/bin/bash
# Completion for inlay. Commands, options and their values are read from the program's own --help, so none is listed here.

# _inlay_offer WORD CHOICES
_inlay_offer() {
    local choice
    while read -r choice; do
        [[ $choice && $choice == "$1"* ]] && COMPREPLY+=("$choice")
    done <<<"$2"
}

# _inlay_offer_files WORD [compgen's options]
_inlay_offer_files() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${@:2}" -- "$1")
}

# _inlay_list_under PATTERN: in the help on standard input, the items listed below the first line that matches
_inlay_list_under() {
    awk -v heading="$1" 'found && (!/^ / || /^ +-/) { exit } found && !/^        / { print $1 } $0 ~ heading { found = 1 }'
}

# For each option in the help on standard input, a line with its name and that of its value, if it takes one.
_inlay_options() {
    awk '/^ +-/ && !/^        / {
        sub(/^ +/, ""); sub(/  .*/, ""); gsub(/,/, "")
        for (i = 1; i <= NF; i++) if ($i ~ /^-/) print $i, ($NF ~ /^-/ ? "" : $NF)
    }'
}

# _inlay_offer_tools PROGRAM WORD. Only stock tools are asked for their options, as a file would have to be compiled.
_inlay_offer_tools() {
    local tools
    tools=$("$1" run --help | _inlay_list_under '^Tools:')
    if [[ $2 != *,* ]]; then
        _inlay_offer "$2" "$tools"
        _inlay_offer_files "$2" -f -X '!*.c' -o plusdirs
    elif grep -qxF -e "${2%%,*}" <<<"$tools"; then
        compopt -o nospace 2>/dev/null
        _inlay_offer "$2" "$("$1" tools "${2%%,*}" | given=${2%,*} awk '/^  / { sub(/=.*/, "", $1); print ENVIRON["given"] "," $1 "=" }')"
    fi
}

_inlay() {
    local program=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    COMPREPLY=()
    if [[ $COMP_CWORD == 1 || $command == help ]]; then
        _inlay_offer "$word" "$("$program" --help | sed -n '/^Example/q; s/^  \([a-z]*\) .*/\1/p')"
        [[ $COMP_CWORD == 1 ]] && _inlay_offer "$word" $'help\n--help\n--version'
        return 0
    fi

    local help name value takes_program=""
    local -A values=([--help]="")
    help=$("$program" "$command" --help 2>/dev/null)
    while read -r name value; do
        values[$name]=$value
    done < <(_inlay_options <<<"$help")
    [[ ${help%%$'\n'*} == *ARG* ]] && takes_program=yes

    # Bash splits words at = and :, so the pieces are taken as more of the value before them.
    local i piece option="" last_option="" has_program="" options_ended=""
    for ((i = 2; i < COMP_CWORD; i++)); do
        piece=${COMP_WORDS[i]}
        if [[ $piece == [=:] ]]; then
            option=$last_option
        elif [[ $option ]]; then
            option=""
        elif [[ $piece == -- && ! $options_ended ]]; then
            options_ended=yes
        elif [[ $piece == -* && ! $options_ended ]]; then
            [[ ${values[$piece]-} ]] && option=$piece
            last_option=$option
        elif [[ $takes_program ]]; then
            has_program=yes options_ended=yes last_option=""
        fi
    done
    [[ $word == = ]] && word=""

    case ${option:+${values[$option]}} in
    "")
        if [[ $word == -* && ! $options_ended ]]; then
            _inlay_offer "$word" "$(printf '%s\n' "${!values[@]}")"
        elif [[ $command == tools ]]; then
            _inlay_offer_tools "$program" "$word"
        elif [[ $takes_program && ! $has_program ]]; then
            _inlay_offer_files "$word" -c
        elif [[ $command != cache ]]; then
            _inlay_offer_files "$word" -f
        fi
        ;;
    TOOL) _inlay_offer_tools "$program" "$word" ;;
    VIEW | FORMAT) _inlay_offer "$word" "$(_inlay_list_under "^ +$option " <<<"$help")" ;;
    DIR) _inlay_offer_files "$word" -d ;;
    FILE* | PROFILE | OUT) _inlay_offer_files "$word" -f ;;
    esac
    return 0
}

complete -F _inlay inlay
