// JupyterHub's proxy, with one rule added: a person's server is shown to that person alone.
// gate.py says why, and gives each server's route the pass that its owner's browser holds.
import { timingSafeEqual } from "node:crypto";
import ConfigurableProxy from "./node_modules/configurable-http-proxy/lib/configproxy.js";

const proxy = ConfigurableProxy.prototype;
const { targetForReq, handleProxyError } = proxy;
class Refusal extends Error {}

function mayEnter(headers, { name, value }) {
  // A service worker would outlast its owner's visit to a shared computer.
  if (headers["service-worker"]) return false;
  // A program such as VS Code sends a token, which the server checks. A browser says where it is from.
  if (!headers["sec-fetch-site"] && /^(token|bearer) /i.test(headers.authorization ?? "")) return true;
  const wanted = Buffer.from(`${name}=${value}`);
  const cookies = (headers.cookie ?? "").split(";").map((cookie) => Buffer.from(cookie.trim()));
  return cookies.some((cookie) => cookie.length === wanted.length && timingSafeEqual(cookie, wanted));
}

proxy.targetForReq = async function (request) {
  const match = await targetForReq.call(this, request);
  const route = match && (await this._routes.get(match.prefix));
  if (match && !route) return undefined;
  // With JupyterHub's subdomain_host, each server has an origin of its own and needs no pass.
  if (route?.user && !this.hostRouting && !mayEnter(request.headers, route.pass)) throw new Refusal();
  return match;
};

proxy.handleProxyError = function (code, kind, request, response, error) {
  // The proxy and the Hub both log this address, and a personal link is a password.
  request.url = request.url.replace(/\/link\/[^?]*/, "/link/...");
  if (!(error instanceof Refusal)) return handleProxyError.call(this, code, kind, request, response, error);
  if (kind === "ws") return response.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  response.writeHead(403, { "Content-Type": "text/html; charset=utf-8", "Cache-Control": "no-store" });
  response.end(`<!doctype html><html lang="en"><title>Not your server</title>
    <body style="font: 18px/1.5 system-ui; max-width: 32em; margin: 4em auto"><h1>Not your server</h1>
    <p>A server opens only for the person who signed in to it in this browser.
    <p><a href="/">Go to the course</a>, or <a href="/hub/logout">sign in again</a> if it is yours.`);
};

await import("./node_modules/configurable-http-proxy/bin/configurable-http-proxy");
