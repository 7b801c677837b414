// Hardhat starts only beside a config file. Its defaults are what the tests are for.
module.exports = {};
