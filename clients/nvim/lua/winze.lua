local M = {}

local client_id
local views = {} -- Buffers, by the name of the view that each shows.

local function request(command, arguments, on_result)
  local client = assert(client_id and vim.lsp.get_client_by_id(client_id), "winze is not running")
  local params = { command = command, arguments = arguments }
  local function on_reply(err, result)
    if err then
      vim.notify(err.message, vim.log.levels.WARN)
    elseif on_result then
      on_result(result)
    end
  end
  if vim.fn.has("nvim-0.11") == 1 then
    client:request("workspace/executeCommand", params, on_reply)
  else
    client.request("workspace/executeCommand", params, on_reply)
  end
end

local function update(view)
  local buffer = views[view.name]
  if buffer then
    vim.bo[buffer].modifiable = true
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(view.text, "\n"))
    vim.bo[buffer].modifiable = false
  end
end

local function show(view)
  if not views[view.name] then
    local buffer, window = vim.api.nvim_create_buf(false, true), vim.api.nvim_get_current_win()
    views[view.name] = buffer
    vim.api.nvim_buf_set_name(buffer, "winze://" .. view.name)
    vim.cmd("rightbelow vertical sbuffer " .. buffer .. " | filetype detect")
    vim.cmd("setlocal nowrap")
    vim.bo[buffer].bufhidden = "wipe"
    vim.api.nvim_set_current_win(window)
    vim.api.nvim_create_autocmd("BufWipeout", {
      buffer = buffer,
      callback = function()
        views[view.name] = nil
        request("winze.closeView", { view.name })
      end,
    })
  end
  update(view)
end

local function start(executable)
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.general = { positionEncodings = { "utf-16" } } -- As `at_cursor` counts.
  local config = {
    name = "winze",
    cmd = { executable, "lsp" },
    root_dir = vim.fn.getcwd(),
    capabilities = capabilities,
    handlers = { ["winze/viewChanged"] = function(_, view) update(view) end },
  }
  if vim.lsp.start then
    client_id = vim.lsp.start(config)
  elseif not (client_id and vim.lsp.get_client_by_id(client_id)) then
    client_id = vim.lsp.start_client(config)
  end
  return client_id and vim.lsp.buf_attach_client(0, client_id)
end

local function at_cursor()
  return vim.lsp.util.make_position_params(0, "utf-16")
end

function M.setup(options)
  local executable = options and options.executable or "winze"
  vim.api.nvim_create_autocmd("FileType", {
    group = vim.api.nvim_create_augroup("winze", {}),
    pattern = { "yaml", "lineage" },
    callback = function() start(executable) end,
  })
  local command = vim.api.nvim_create_user_command
  command("WinzeSql", function() request("winze.sql", { at_cursor() }, show) end, {})
  command("WinzePreview", function() request("winze.preview", { at_cursor() }, show) end, {})
  command("WinzeLineage", function() request("winze.lineage", { at_cursor() }, show) end, {})
  command("WinzePlan", function(given)
    request("winze.plan", { at_cursor(), given.args ~= "" and given.args or "main" }, show)
  end, { nargs = "?" })
end

return M
