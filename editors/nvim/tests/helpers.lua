-- What the cases share. tests/e2e/neovim_plugin.rs runs each in a repository of its own, with
-- `acc-lsp` on PATH and the worktree of the agent `ada` beside it.

local M = {}

local WORKTREE = vim.fs.abspath('../ada')

M.LOGIN, M.ROUTES = 'src/auth/login.ts', 'src/api/routes.ts'

--- Every message that the user was shown.
M.messages = {}
vim.notify = function(message)
  table.insert(M.messages, message)
end

--- Runs `acc-lsp` in ada's worktree.
function M.agent(...)
  local done = vim.system({ 'acc-lsp', '--json', ... }, { cwd = WORKTREE }):wait()
  return vim.json.decode(done.stdout, { luanil = { object = true } }).result
end

function M.equal(seen, wanted)
  if not vim.deep_equal(seen, wanted) then
    error(('wanted %s, saw %s'):format(vim.inspect(wanted), vim.inspect(seen)), 2)
  end
end

--- The screen as drawn, or its rows from `first` to `last`.
function M.screen(first, last)
  vim.cmd('redraw')
  local rows = {}
  for row = first or 1, last or first or vim.o.lines do
    local cells = {}
    for column = 1, vim.o.columns do
      cells[column] = vim.fn.screenstring(row, column)
    end
    table.insert(rows, (table.concat(cells):gsub('%s+$', '')))
  end
  return table.concat(rows, '\n')
end

function M.wait_for(what, look)
  if not vim.wait(30000, look, 20) then
    local messages = table.concat(M.messages, '\n')
    error(('timed out waiting for %s\n%s\n%s'):format(what, M.screen(), messages), 2)
  end
end

--- Waits for words on the screen, or on one row of it.
function M.shows(words, row)
  M.wait_for(words, function()
    return M.screen(row):find(words, 1, true) ~= nil
  end)
end

function M.hides(words)
  M.wait_for('the end of ' .. words, function()
    return not M.screen():find(words, 1, true)
  end)
end

--- Waits for a message with these words, and takes it.
function M.says(words)
  M.wait_for('the message ' .. words, function()
    for index, message in ipairs(M.messages) do
      if message:find(words, 1, true) then
        return table.remove(M.messages, index) ~= nil
      end
    end
  end)
end

--- Waits until the ledger has these claims, each as `WORKER SCOPE`.
function M.ledger_has(claims)
  M.wait_for('the claims ' .. vim.inspect(claims), function()
    local seen = vim.tbl_map(function(claim)
      return claim.worker .. ' ' .. claim.scope
    end, M.agent('agents').claims)
    table.sort(seen)
    return vim.deep_equal(seen, claims)
  end)
end

--- Answers the next menus, each with the item that starts with the next of these titles.
function M.choosing(...)
  local titles = { ... }
  vim.ui.select = function(items, opts, on_choice)
    local title = table.remove(titles, 1)
    local chosen = vim.iter(items):find(function(item)
      return vim.startswith(opts.format_item(item), title)
    end)
    on_choice(assert(chosen, 'no item ' .. title))
  end
end

--- Types keys, with mappings.
function M.type(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'mtx', false)
end

--- Puts the cursor on the first line that has these words.
function M.go_to(words)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V' .. words, 'c') > 0, 'no line has ' .. words)
end

--- Enables the server, and opens a file.
function M.start(file)
  vim.lsp.enable('acc')
  vim.cmd.edit(file)
end

return M
