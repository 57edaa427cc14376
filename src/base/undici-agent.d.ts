// undici's entry point also loads fetch, caches, WebSocket and mocks, which would double the time of a search.
declare module 'undici/lib/dispatcher/agent.js' {
  import { Agent } from 'undici';
  export default Agent;
}
