-- Runs one case. Its name is the argument.

local folder = vim.fs.dirname(arg[0])
package.path = folder .. '/?.lua;' .. package.path

local case = assert(require('cases')[arg[1]], 'there is no such case')
if not vim.startswith(arg[1], 'installs') then
  vim.opt.runtimepath:append(vim.fs.dirname(folder))
  vim.cmd.runtime('plugin/acc.lua')
end
case()
-- An error in a callback is only printed.
local printed = vim.fn.execute('messages')
assert(vim.v.errmsg == '' and not printed:find('stack traceback'), vim.v.errmsg .. printed)
-- The servers must be gone before their repository is.
for _, client in ipairs(vim.lsp.get_clients({ name = 'acc' })) do
  client:stop()
end
require('helpers').wait_for('the servers to exit', function()
  return #vim.lsp.get_clients({ name = 'acc' }) == 0
end)
io.write('the case ran to its end\n')
