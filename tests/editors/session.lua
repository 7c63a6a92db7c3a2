-- Run by test_clients.py in a headless Neovim. An error makes it exit with 1.
local function await(what, condition)
  assert(vim.wait(120000, condition, 10), "never saw " .. what)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local function group_at(pattern)
  assert(vim.fn.search(pattern, "cw") > 0, pattern)
  return vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col("."), 1), "name")
end

local function session()
  require("winze").setup()
  vim.cmd("edit sales/legacy.lineage")
  assert(group_at([[target target]]) == "lineageStatement")
  assert(group_at([[schema \zsdbo]]) == "lineageName")
  assert(group_at([["net + vat"]]) == "lineageString")

  vim.cmd([[edit sales/orders.yaml | %s/{type: date}/{description: "😀", type: dat}/]])
  await("the mistake", function() return #vim.diagnostic.get(0) == 1 end)
  local found = vim.diagnostic.get(0)[1]
  assert(vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col) == "dat")
  vim.cmd("%s/type: dat}/type: date}/")
  await("the mistake go", function() return #vim.diagnostic.get(0) == 0 end)

  vim.fn.search("email: {type")
  vim.lsp.buf.rename("mail")
  local legacy = vim.fn.bufnr("legacy.lineage")
  await("the rename", function() return text(legacy):find("column mail as") end)

  vim.cmd("WinzeSql")
  await("the SQL", function() return vim.fn.bufnr("winze://") > 0 end)
  local sql = vim.fn.bufnr("winze://")
  assert(vim.bo[sql].filetype == "sql")
  vim.cmd([[%s/$.email/$.typed_just_now/]])
  await("the SQL change", function() return text(sql):find("typed_just_now") end)
  vim.cmd("bwipeout " .. sql)

  vim.fn.search("mail: {type", "w")
  vim.cmd("WinzePreview")
  await("the preview", function() return vim.fn.bufnr("winze://") > 0 end)
  assert(text(vim.fn.bufnr("winze://")):find("has `$.typed_just_now`", 1, true))
end

local ok, failure = pcall(session)
io.stderr:write(ok and "" or failure)
vim.cmd(ok and "qall!" or "cquit!")
