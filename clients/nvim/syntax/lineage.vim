if exists("b:current_syntax")
  finish
endif

" The word after one of these is a name, even if it is spelt like a keyword.
syntax match lineagePart "\v<(mapping|target|schema|table|column|library|model|as|property)>" nextgroup=lineageName skipwhite
syntax match lineageStatement "\v<(source|expression|filter|notes)>"
syntax match lineageStatement "\v<target\ze\s+target\s+(\k|\")"
syntax match lineageName "\k\+" contained
syntax region lineageString start=+"+ skip=+\\.+ end=+"\|$+
syntax match lineageComment "#.*"

highlight default link lineagePart Type
highlight default link lineageStatement Statement
highlight default link lineageName Identifier
highlight default link lineageString String
highlight default link lineageComment Comment

let b:current_syntax = "lineage"
