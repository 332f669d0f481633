--- The highlight groups. Each is a default link, which a colour scheme may replace.

local M = {}

local LINKS = {
  AccMine = 'DiagnosticOk',
  AccTheirs = 'DiagnosticWarn',
  AccLens = 'Comment',
  AccChange = 'DiagnosticInfo',
  AccHeading = 'Title',
  AccWorker = 'Identifier',
  AccPath = 'Directory',
  AccDim = 'Comment',
  AccConflict = 'DiagnosticError',
}

function M.define()
  for group, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
end

return M
