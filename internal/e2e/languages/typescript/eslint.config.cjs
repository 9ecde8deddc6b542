module.exports = require("typescript-eslint").configs.strict;
