-- The builtins that may call back into the cart. As Lua, they can be suspended like any other function.

-- all, for a string or a table with metamethods
local function walk(list)
 local index, last = 1
 return function()
  if (list[index] == last) index += 1
  last = list[index]
  while last == nil and index <= #list do
   index += 1
   last = list[index]
  end
  return last
 end
end

-- foreach
local function visit_each(list, visit)
 for item in all(list) do
  visit(item)
 end
end

-- print and printh, for a table with __tostring
local function show(builtin, describe, object, ...)
 return builtin(tostr((describe(object))), ...)
end
