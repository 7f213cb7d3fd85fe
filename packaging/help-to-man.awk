# Turn a command's --help into a man page. Set `name`, `summary`, `version` and `others` (the pages to point to).
#
# A line's shape says what it is. An option is indented and starts with a dash; an item of a list is indented and does
# not; what is indented further continues either. A word and a colon start a section. The rest is prose.

# escaped(text: string): string. It goes by character, as awks disagree on backslashes in gsub's replacement.
function escaped(text,    out, i, character) {
    out = "\\&"
    for (i = 1; i <= length(text); i++) {
        character = substr(text, i, 1)
        out = out (character in escapes ? escapes[character] : character)
    }
    return out
}

# end_values(): nothing. Ends the list of an option's values, if one is open.
function end_values() {
    if (in_values)
        print ".RE"
    in_values = 0
}

# start_section(title: string): nothing
function start_section(title) {
    if (title == section)
        return
    end_values()
    if (section == "EXAMPLE")
        print ".fi"
    section = title
    print ".SH " title
    if (section == "EXAMPLE")
        print ".nf"
}

# put_entry(line: string, gap: regular expression): nothing. The term ends at the first gap.
function put_entry(line, gap) {
    sub(/^ +/, "", line)
    print ".TP"
    print "\\fB" escaped(match(line, gap) ? substr(line, 1, RSTART - 1) : line) "\\fR"
    if (RSTART)
        print escaped(substr(line, RSTART + RLENGTH))
}

BEGIN {
    escapes["\\"] = "\\e"
    escapes["-"] = "\\-"
    escapes["'"] = "\\(aq"
    print ".TH " toupper(name) " 1 \"\" \"" version "\" \"Inlay Manual\""
    print ".ad l"
    print ".nh"
    start_section("NAME")
    print name " \\- " summary
}

NR == 1 {
    start_section("SYNOPSIS")
    sub(/^usage: /, "")
    print escaped($0)
    next
}

/^$/ {
    if (section == "SYNOPSIS")
        start_section("DESCRIPTION")
    else
        starts_paragraph = 1
    next
}

/^[A-Z][a-z]+:$/ {
    start_section(/^Examples?:$/ ? "EXAMPLE" : toupper(substr($0, 1, length($0) - 1)))
    next
}

/^ / && (section == "EXAMPLE" || section == "SYNOPSIS" || /^        /) {
    sub(/^ +/, "")
    print escaped($0)
    next
}

/^ +-/ {
    start_section("OPTIONS")
    end_values()
    put_entry($0, "  +")
    next
}

/^ / {
    if (section == "DESCRIPTION")
        start_section("COMMANDS")
    if (section == "OPTIONS" && !in_values++)
        print ".RS"
    put_entry($0, " +")
    next
}

{
    if (section != "DESCRIPTION")
        start_section("NOTES")
    if (starts_paragraph && has_prose[section])
        print ".PP"
    starts_paragraph = 0
    has_prose[section] = 1
    print escaped($0)
}

END {
    start_section("SEE ALSO")
    count = split(others, pages, " ")
    for (i = 1; i <= count; i++)
        print ".BR " escaped(pages[i]) " (1)" (i < count ? "," : "")
    print ".PP"
    print "The full manual is in share/doc/inlay, under the prefix that Inlay is installed in."
}
