// MemForge has no setting for its address, and would listen on every interface.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function (port, ...rest) {
  return listen.call(this, port, process.env.MEMCURVE_LISTEN_ON, ...rest);
};
