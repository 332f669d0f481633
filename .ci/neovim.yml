# The globals of Neovim's Lua, for selene.
base: lua51
globals:
  vim:
    any: true
