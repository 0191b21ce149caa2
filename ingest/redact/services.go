package redact

// The formats of most of these tokens were learnt from the rule set of gitleaks (MIT licence, github.com/gitleaks/gitleaks).

// shapes are tried in order, so a prefix comes before a shorter one that it starts with.
var shapes = []shape{
	// Models.
	{AnthropicKey, "sk-ant-", urlSafe, 20, 0},
	{OpenAIKey, "sk-proj- sk-svcacct- sk-admin-", urlSafe, 20, 0},
	{"openrouter-key", "sk-or-v1-", alnum, 32, 0},
	{OpenAIKey, "sk-", alnum | dot, 20, 0},
	{"api-key", "sk-", urlSafe | dot, 24, 512},
	{"groq-key", "gsk_", alnum, 40, 0},
	{"huggingface-token", "hf_ api_org_", alnum, 30, 0},
	{"langsmith-key", "lsv2_pt_ lsv2_sk_", urlSafe, 32, 0},
	{"nvidia-key", "nvapi-", urlSafe, 60, 0},
	{"perplexity-key", "pplx-", alnum, 40, 0},
	{"pinecone-key", "pcsk_", urlSafe, 50, 0},
	{"replicate-token", "r8_", alnum, 32, 0},
	{"tavily-key", "tvly-dev- tvly-prod- tvly-", alnum, 30, 0},
	{"xai-key", "xai-", alnum, 40, 0},

	// Clouds and hosting.
	{AWSAccessKey, "AKIA ASIA", upper | digit, 16, 0},
	{AWSAccessKey, "ABIA ACCA", upper | digit, 16, 16},
	{"aws-bedrock-key", "ABSK", base64 | equals, 100, 300},
	{"aws-bedrock-key", "bedrock-api-key-", base64 | equals, 28, 0},
	{"alibaba-key", "LTAI", alnum, 16, 20},
	{"cloudflare-key", "v1.0-", hexDigit | joiner, 160, 0},
	{"digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", alnum, 40, 0},
	{"fly-token", "fo1_", urlSafe, 40, 0},
	{"fly-token", "fm1a_ fm1r_ fm2_", base64 | equals, 80, 0},
	{GoogleKey, "AIza", urlSafe, 30, 0},
	{GoogleKey, "GOCSPX-", urlSafe, 20, 0},
	{GoogleKey, "ya29.", urlSafe | dot, 30, 0},
	{"heroku-key", "HRKU-", urlSafe, 36, 0},
	{"netlify-token", "nfp_", alnum, 32, 0},
	{"openshift-token", "sha256~", urlSafe, 43, 0},
	{"render-key", "rnd_", alnum, 24, 40},
	{"scalingo-token", "tk-us-", urlSafe, 48, 0},
	{"tailscale-key", "tskey-", urlSafe, 30, 120},
	{"defined-networking-key", "dnkey-", urlSafe, 70, 0},
	{"vercel-token", "vcp_ vck_", alnum, 40, 0},
	{"yandex-key", "AQVN", urlSafe, 35, 38},

	// Code, packages and builds.
	{GitHubToken, "ghp_ gho_ ghu_ ghs_ ghr_", alnum, 20, 0},
	{GitHubToken, "github_pat_", urlSafe, 22, 0},
	{GitLabToken, "glpat- gldt- glrt- glptt- glcbt- glffct- glft- glimt- glagent- gloas- glsoat- GR1348941", urlSafe | dot, 20, 0},
	{NPMToken, "npm_", alnum, 30, 0},
	{"artifactory-token", "AKCp cmVmd", alnum, 59, 69},
	{"atlassian-token", "ATATT3 ATCTT3", urlSafe | equals, 60, 0},
	{"circleci-token", "CCIPAT_ CCIPRJ_", urlSafe, 40, 0},
	{"clojars-token", "CLOJARS_", alnum, 60, 0},
	{"docker-token", "dckr_pat_ dckr_oat_", urlSafe, 24, 0},
	{"infracost-key", "ico-", alnum, 32, 32},
	{"octopus-key", "API-", upper | digit, 26, 32},
	{"postman-key", "PMAK-", urlSafe, 50, 0},
	{"prefect-key", "pnu_ pnb_", alnum, 36, 0},
	{"pulumi-token", "pul-", hexDigit, 40, 0},
	{"pypi-token", "pypi-AgE", urlSafe, 50, 0},
	{"readme-key", "rdme_", alnum, 60, 0},
	{"rubygems-key", "rubygems_", hexDigit, 48, 0},
	{"sonar-token", "squ_ sqp_ sqa_", alnum, 40, 0},
	{"sourcegraph-token", "sgp_", urlSafe, 40, 64},

	// Stores of secrets.
	{"age-key", "AGE-SECRET-KEY-1", upper | digit, 58, 0},
	{"doppler-token", "dp.pt. dp.sa. dp.ct. dp.st.", urlSafe | dot, 40, 0},
	{"onepassword-key", "ops_eyJ", tokenByte | equals, 100, 0},
	{"onepassword-key", "A3-", upper | digit | joiner, 36, 37},
	{"vault-token", "hvs. hvb. hvr.", urlSafe, 24, 0},

	// Data and monitoring.
	{"databricks-token", "dapi", hexDigit | joiner, 32, 34},
	{"dynatrace-token", "dt0c01.", alnum | dot, 80, 0},
	{"grafana-token", "glc_ eyJrIjoi", base64 | equals, 32, 0},
	{"grafana-token", "glsa_", urlSafe, 40, 0},
	{"newrelic-key", "NRAK- NRII- NRJS-", urlSafe, 19, 40},
	{"planetscale-token", "pscale_tkn_ pscale_oauth_ pscale_pw_", urlSafe | dot, 32, 0},
	{"posthog-key", "phx_", alnum, 40, 0},
	{"sentry-token", "sntrys_ sntryu_", tokenByte | equals, 60, 0},
	{"supabase-key", "sbp_", alnum, 40, 0},
	{"supabase-key", "sb_secret_", urlSafe, 24, 64},

	// Payments and shops.
	{StripeKey, "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", alnum, 16, 0},
	{StripeKey, "whsec_", alnum, 24, 0},
	{"duffel-token", "duffel_live_ duffel_test_", urlSafe, 43, 0},
	{"easypost-key", "EZAK EZTK", alnum, 54, 54},
	{"flutterwave-key", "FLWSECK_TEST- FLWSECK-", urlSafe, 12, 0},
	{"plaid-token", "access-sandbox- access-development- access-production-", hexDigit | joiner, 36, 0},
	{"shippo-token", "shippo_live_ shippo_test_", hexDigit, 40, 0},
	{"shopify-token", "shpat_ shpca_ shppa_ shpss_", alnum, 32, 0},
	{"square-token", "sq0atp- sq0csp-", urlSafe, 22, 0},
	{"square-token", "EAAA", urlSafe, 60, 60},

	// Messages and mail.
	{SlackToken, "xoxe.xoxb- xoxe.xoxp- xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxo- xoxc-", urlSafe, 11, 0},
	{SlackToken, "xapp-1-", urlSafe, 20, 0},
	{"brevo-key", "xkeysib- xsmtpsib-", urlSafe, 64, 0},
	{"facebook-token", "EAAM EAAC", alnum, 100, 400},
	{"mailgun-key", "key-", hexDigit, 32, 32},
	{"resend-key", "re_", urlSafe, 33, 33},
	{"sendgrid-key", "SG.", urlSafe | dot, 60, 80},
	{"twilio-key", "SK", hexDigit, 32, 32},

	// Other services.
	{"adobe-secret", "p8e-", urlSafe, 32, 32},
	{"figma-token", "figd_", urlSafe, 36, 0},
	{"frameio-token", "fio-u-", urlSafe, 64, 0},
	{"hubspot-token", "pat-na1- pat-eu1-", hexDigit | joiner, 36, 0},
	{"intra-secret", "s-s4t2ud- s-s4t2af-", hexDigit, 64, 0},
	{"linear-key", "lin_api_ lin_oauth_", alnum, 32, 0},
	{"mapbox-token", "sk.eyJ", urlSafe | dot, 60, 0},
	{"notion-token", "ntn_", alnum, 40, 0},
	{"notion-token", "secret_", alnum, 43, 43},
	{"settlemint-token", "sm_aat_ sm_pat_ sm_sat_", alnum, 16, 0},
	{"typeform-token", "tfp_", urlSafe, 50, 70},
}

var layouts = []layout{
	{"airtable-token", []part{{then: "pat"}, {alnum, 14, 14, "."}, {hexDigit, 64, 64, ""}}},
	{"azure-secret", []part{{urlSafe | dot | tilde, 3, 3, ""}, {digit, 1, 1, "Q~"}, {urlSafe | dot | tilde, 31, 34, ""}}},
	{"clickhouse-key", []part{{then: "4b1d"}, {alnum, 38, 38, ""}}},
	{"discord-token", []part{{upper, 1, 1, ""}, {alnum, 23, 27, "."}, {urlSafe, 6, 6, "."}, {urlSafe, 27, 40, ""}}},
	{"harness-io-token", []part{{lower, 1, 1, "at."}, {urlSafe, 22, 22, "."}, {alnum, 24, 24, "."}, {alnum, 20, 20, ""}}},
	{"mailchimp-key", []part{{hexDigit, 32, 32, "-us"}, {digit, 1, 2, ""}}},
	{"maxmind-key", []part{{alnum, 6, 6, "_"}, {alnum, 29, 29, "_mmk"}}},
	{"telegram-token", []part{{digit, 6, 16, ":A"}, {urlSafe, 32, 36, ""}}},
	{"terraform-token", []part{{alnum, 14, 14, ".atlasv1."}, {urlSafe, 60, 90, ""}}},
}

// webhooks are the URLs whose path is itself the secret. A host matches by how it ends.
var webhooks = []struct {
	kind       Kind
	host, path string
}{
	{"slack-webhook", "hooks.slack.com", "/services/"},
	{"slack-webhook", "hooks.slack.com", "/workflows/"},
	{"slack-webhook", "hooks.slack.com", "/triggers/"},
	{"discord-webhook", "discord.com", "/api/webhooks/"},
	{"discord-webhook", "discordapp.com", "/api/webhooks/"},
	{"teams-webhook", ".webhook.office.com", "/webhookb2/"},
	{"telegram-token", "api.telegram.org", "/bot"},
}
