#compdef pentad
# Completion for zsh. The command itself says what may come next.

local line word text
local -a finished unfinished files_after
for line in ${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"}; do
    word=${line%%$'\t'*} text=${line#*$'\t'}
    case $word in
    :files) files_after=("$text") ;;
    *=) unfinished+=("$word${text:+:$text}") ;;
    *) finished+=("$word${text:+:$text}") ;;
    esac
done

_describe argument finished -- unfinished -S ''
if ((${#files_after})); then
    compset -p ${#files_after[1]}
    _files
fi
((compstate[nmatches]))
