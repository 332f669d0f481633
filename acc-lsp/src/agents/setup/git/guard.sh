#!/bin/sh
# Written by `acc-lsp setup git`. It is given a hook's name, then that hook's arguments.
own=$(dirname "$0")

if [ "$1" = prepare-commit-msg ]; then
    # Only for a cherry-pick or a revert, which run no other hook. `git commit`, which exports the
    # author, has been judged or told not to be, and a rebase replays what has been judged.
    [ "$3" = message ] && [ -z "$GIT_AUTHOR_DATE" ] || exit 0
    [ ! -d "$(git rev-parse --git-path rebase-merge)" ] || exit 0
fi

program=$(cat "$own/program")
if [ ! -x "$program" ] && ! program=$(command -v acc-lsp); then
    echo "Warning: acc-lsp is no longer at $(cat "$own/program"), so claims were not checked." >&2
    echo "Hint: Install it and run 'acc-lsp setup git', or delete $own/guard." >&2
    exit 0
fi

while IFS= read -r root; do
    [ ! -d "./$root" ] || (cd "./$root" && exec "$program" guard </dev/null) || exit
done <"$own/roots"
