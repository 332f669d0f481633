--- `:checkhealth acc`.

local client = require('acc.client')
local text = require('acc.text')

local M = {}

---@return boolean can_run
local function check_setup()
  vim.health.start('Setup')
  if vim.fn.has('nvim-0.11.2') == 0 then
    vim.health.error('The plugin needs Neovim 0.11.2 or later')
    return false
  end
  if vim.lsp.is_enabled('acc') then
    vim.health.ok('The server is enabled')
  else
    vim.health.warn('The server is not enabled', "Add `vim.lsp.enable('acc')` to your config.")
  end
  if vim.fn.exists(':Acc') ~= 2 then
    vim.health.error('`plugin/acc.lua` was not sourced', 'See :help acc-install')
  end
  local missing, cmd = client.missing_server(), vim.lsp.config.acc.cmd
  if missing then
    vim.health.error(missing.message, missing.hint)
  elseif type(cmd) == 'table' then
    local done = vim.system({ cmd[1], '--version' }):wait(10000)
    local said = text.plain(vim.trim((done.stdout or '') .. (done.stderr or '')))
    vim.health[done.code == 0 and 'ok' or 'error'](('%s: %s'):format(vim.fn.exepath(cmd[1]), said))
  end
  if vim.fn.executable('git') == 0 then
    vim.health.warn('`git` was not found', 'Changes in other worktrees are seen through git.')
  end
  return not missing
end

---@param root string
local function check_project(root)
  vim.health.start('Project ' .. text.plain(root))
  local board, err = require('acc').request('agents', { root = root })
  if not board then
    local advice = 'The LSP log may say more: ' .. vim.lsp.log.get_filename()
    vim.health.error(text.plain(assert(err).message), assert(err).hint or advice)
  elseif board.status == 'disabled' then
    vim.health.info(text.CLAIMS_OFF)
  else
    vim.health.ok(('Claims are on. Workers: %d, claims: %d'):format(#board.workers, #board.claims))
    if board.you then
      vim.health.info('You are ' .. text.plain(board.you))
    end
  end
end

function M.check()
  if not check_setup() then
    return
  end
  local roots = vim.tbl_map(function(running)
    return running.root_dir
  end, vim.lsp.get_clients({ name = 'acc' }))
  if #roots == 0 then
    roots = { client.current_root() }
  end
  if #roots == 0 then
    vim.health.info('No `.git` or `.acc` marks a project here, so no server runs')
  end
  vim.tbl_map(check_project, roots)
end

return M
