// Wine 8 refuses the socket option that Node sets here. Windows does not.
require('node:net').Socket.prototype.setKeepAlive = function () {
  return this;
};
