autocmd BufRead,BufNewFile *.lineage set filetype=lineage
