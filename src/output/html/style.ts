// Every page holds this, so that each can be passed on by itself.

export const STYLE = `
:root{color-scheme:light dark;--text:#1c2024;--faint:#59626c;--back:#fff;--panel:#f3f5f7;--rule:#d5dae0;--link:#0b57c2;--mark:#ffe58a;--warn:#a3260f}
@media screen and (prefers-color-scheme:dark){:root{--text:#e4e7eb;--faint:#9da7b1;--back:#15181c;--panel:#21262c;--rule:#3a424b;--link:#85b8ff;--mark:#65500a;--warn:#ff9d8a}}
*{box-sizing:border-box}
body{max-width:52rem;margin:0 auto;padding:1rem 1rem 3rem;font:1rem/1.5 system-ui,sans-serif;color:var(--text);background:var(--back);overflow-wrap:anywhere;-webkit-text-size-adjust:100%}
a{color:var(--link)}
:focus-visible{outline:2px solid var(--link);outline-offset:2px}
h1{font-size:1.6rem;line-height:1.25;margin:.75rem 0}
h2{font-size:1.2rem;margin:1.75rem 0 .5rem}
h3,.day{font-size:.9rem;margin:1.5rem 0 .25rem;padding-bottom:.15rem;color:var(--faint);border-bottom:1px solid var(--rule)}
h2.section{padding-bottom:.15rem;border-bottom:2px solid var(--text)}
h1,h2,h3{break-after:avoid}
small,.faint{color:var(--faint);font-weight:400}
nav{display:flex;flex-wrap:wrap;gap:.25rem 1.25rem;margin:.5rem 0}
nav a{padding:.25rem 0}
main+nav{margin-top:2rem;border-top:1px solid var(--rule)}
dl{display:grid;grid-template-columns:5.25rem 1fr;gap:.1rem .75rem;margin:0;padding:.6rem .9rem;font-size:.9rem;background:var(--panel)}
dt{color:var(--faint)}
dd{margin:0}
.warning{color:var(--warn);font-weight:600}
.list{display:flex;flex-direction:column}
.list>main{order:1}
.list>footer dl{border-top:1px solid var(--rule)}
.list:not(:has(>footer))>header::after{content:"This file has no end: it is still being written or loaded, or was cut short.";color:var(--warn)}
article{margin:.35rem -.5rem;padding:.3rem .5rem;overflow:clip;scroll-margin-top:25vh}
article.reply{margin:0 -.5rem 0 .5rem;padding-left:.9rem;border-left:2px solid var(--rule)}
article.hit{background:var(--panel)}
article:target{background:var(--panel);outline:2px solid var(--link)}
article>header{display:flex;flex-wrap:wrap;align-items:baseline;gap:0 .6rem;font-size:.82rem;color:var(--faint);break-after:avoid}
article>header b{font-size:1rem;color:var(--text)}
article>header a{color:inherit}
article p{margin:0;min-height:.75em;white-space:pre-wrap;tab-size:4}
.item{display:flex}
.item>:first-child{flex:none;min-width:1.25em}
.tag{padding:0 .4em;border:1px solid;border-radius:.3em;font-size:.8rem}
.note{margin:.5rem 0 0;font-size:.88rem;color:var(--faint)}
blockquote{margin:.2rem 0;padding-inline-start:.75rem;border-inline-start:3px solid var(--rule)}
blockquote:has(>:first-child:dir(rtl)){direction:rtl}
code,pre{font:.88em/1.45 ui-monospace,Menlo,Consolas,monospace;background:var(--panel);border-radius:.25em}
code{padding:.1em .25em}
pre{margin:.3rem 0;padding:.5rem .7rem;white-space:pre-wrap;tab-size:4;border:1px solid var(--rule)}
.mention{font-weight:600}
mark{color:inherit;background:var(--mark)}
table{width:100%;border-collapse:collapse}
th,td{padding:.45rem .75rem .45rem 0;text-align:start;vertical-align:top;border-bottom:1px solid var(--rule)}
thead th{font-size:.85rem;color:var(--faint);overflow-wrap:normal}
tbody th{font-weight:600}
tbody small{display:block}
.number{text-align:end;white-space:nowrap}
time{white-space:nowrap}
@media (max-width:30rem){#conversations tr>:nth-child(3){display:none}}
form div{display:flex;gap:.5rem}
form{margin-top:1.25rem}
input,button{font:inherit;padding:.5rem .75rem;color:inherit;border:1px solid var(--faint);border-radius:.35rem;background:var(--back)}
input{flex:1;min-width:0}
button{background:var(--panel);cursor:pointer;white-space:nowrap}
#hits article{border-bottom:1px solid var(--rule)}
#hits header a{color:var(--link)}
@media print{
body{max-width:none;padding:0;font-size:10.5pt}
nav,form,.chat{display:none}
a{color:inherit;text-decoration:none}
article{margin-inline:0;overflow:visible;break-inside:avoid}
dl{border:1px solid var(--rule)}
mark{font-weight:700;text-decoration:underline}
a.file::after{content:" (" attr(href) ")"}
}
`;
