# Completion for bash. The command itself says what may come next.

_pentad() {
    local words word files
    # COMP_WORDS is also split at = and :, so split the line again. The dot keeps an empty word.
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    words[-1]=${words[-1]%.}

    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        if [[ $word == :files ]]; then
            compopt -o filenames
            mapfile -t files < <(compgen -f -- "$2")
            COMPREPLY+=("${files[@]}")
        else
            COMPREPLY+=("${word#"${words[-1]%"$2"}"}") # Bash replaces only what follows an =.
        fi
    done < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)

    if [[ ${COMPREPLY[*]} == *= ]]; then compopt +o filenames -o nospace; fi
}

complete -F _pentad pentad
