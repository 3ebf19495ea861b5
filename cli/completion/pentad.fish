# Completion for fish. The command itself says what may come next.

function __pentad_complete
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l word (commandline --current-token --cut-at-cursor)
    for line in ($words[1] --complete $words[2..] "$word" 2>/dev/null)
        if set -l prefix (string replace :files\t '' -- $line)
            set -l name (string sub --start (math (string length -- $prefix) + 1) -- "$word")
            # For a command that it does not know, fish completes file names.
            string join \n -- $prefix(complete --do-complete "__pentad_files $name")
        else
            echo $line
        end
    end
end

complete --command pentad --no-files --arguments '(__pentad_complete)'
