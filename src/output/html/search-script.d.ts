export const SEARCH_SCRIPT: string;
