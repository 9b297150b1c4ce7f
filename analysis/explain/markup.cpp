#include "analysis/explain/markup.h"

#include <utility>

namespace fakenpu::explainer {
namespace {

constexpr std::string_view head = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { margin: 0; background: #f1f4f8; color: #0f172a; font: 14px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 1042px; margin: auto; padding: 20px }
h1 { margin: 0; font-size: 22px }
h2 { margin: 0 0 10px; font-size: 15px }
h3 { margin: 14px 0 4px; font-size: 13px }
p { margin: 4px 0 }
section, .tiles div { background: #fff; border: 1px solid #dde3ec; border-radius: 10px }
section { margin-top: 12px; padding: 14px 20px; min-width: 0 }
.bad { background: #fef2f2; border-color: #fca5a5 }
.bad h2, .failed, .tiles .failed { color: #b91c1c }
.note, h2 small, th { color: #5b6b82; font-size: 12px; font-weight: normal }
.tiles { display: flex; flex-wrap: wrap; gap: 12px; margin-top: 12px }
.tiles div { flex: 1 0 auto; padding: 8px 20px; color: #5b6b82 }
.tiles b { display: block; color: #0f172a; font-size: 22px }
.pair { display: flex; flex-wrap: wrap; gap: 0 12px }
.pair section { flex: 1 1 auto }
.pair section + section { flex: 3 1 380px }
.pair svg { display: block; margin: auto }
.chip { padding: 1px 8px; border-radius: 10px; color: #fff; font-size: 12px; white-space: nowrap }
table { width: 100%; border-collapse: collapse }
th, td { padding: 4px 16px 4px 0; text-align: left; vertical-align: top }
td, details { border-top: 1px solid #edf1f6 }
th, .tight { white-space: nowrap }
.tight { width: 1% }
.wide { overflow-x: auto }
.wide table { min-width: 720px }
summary { padding: 5px 0; cursor: pointer }
summary b { display: inline-block; min-width: 72px }
summary .note { float: right }
details > div { margin: 0 0 10px 16px; scroll-margin-top: 40px }
pre { margin: 0; overflow-x: auto; font: 12px/1.5 ui-monospace, monospace }
ul { margin: 4px 0; padding-left: 18px; font-size: 13px }
.drawing { overflow-x: auto }
.drawing + .drawing { margin-top: 8px }
text { fill: #0f172a; font-size: 12px; text-anchor: middle }
.lane { text-anchor: start }
.lane, .strong { font-weight: 600 }
.small { fill: #334155; font-size: 11px }
.edge { fill: none; stroke: #64748b }
.crossing { stroke-dasharray: 4 3 }
.retry { fill: #d97706; color: #d97706 }
.fallback { fill: #dc2626; color: #dc2626 }
.number { text-align: right; font-variant-numeric: tabular-nums }
.bar { display: inline-block; width: 90px; height: 8px; margin-left: 8px; border-radius: 4px; background: #e2e8f0 }
.bar i { display: block; height: 100%; border-radius: 4px; background: #2563eb }
.verified { color: #047857 }
a:hover rect { stroke-width: 2 }
</style>)";

}  // namespace

Markup::Markup(std::string_view title) : html_(head) {
  add("<title>{0}</title></head><body><main><h1>{0}</h1>", title);
}

std::string Markup::finish() && { return std::move(html_) + "</main></body></html>\n"; }

}  // namespace fakenpu::explainer
