package openai

import "github.com/causyne/causyne/sdk"

// presets leaves OpenAI itself to the openai-responses plugin, which keeps its models' reasoning between calls.
func presets() []sdk.Preset {
	return []sdk.Preset{
		{
			Name: "openrouter", Title: "OpenRouter", URL: "https://openrouter.ai/api/v1", Catalogue: "openrouter",
			KeyVariables: []string{"OPENROUTER_API_KEY"}, KeyPage: "https://openrouter.ai/settings/keys", KeyCheck: "/key",
		},
		{
			Name: "deepseek", Title: "DeepSeek", URL: "https://api.deepseek.com/v1", Catalogue: "deepseek",
			KeyVariables: []string{"DEEPSEEK_API_KEY"}, KeyPage: "https://platform.deepseek.com/api_keys",
		},
		{
			Name: "qwen", Title: "Qwen (DashScope, Singapore)", URL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", Catalogue: "alibaba-singapore",
			KeyVariables: []string{"DASHSCOPE_API_KEY"}, KeyPage: "https://modelstudio.console.alibabacloud.com",
		},
		{
			Name: "xai", Title: "xAI", URL: "https://api.x.ai/v1", Catalogue: "xai",
			KeyVariables: []string{"XAI_API_KEY"}, KeyPage: "https://console.x.ai",
		},
		{
			Name: "moonshot", Title: "Moonshot (Kimi)", URL: "https://api.moonshot.ai/v1", Catalogue: "moonshot",
			KeyVariables: []string{"MOONSHOT_API_KEY"}, KeyPage: "https://platform.moonshot.ai/console/api-keys",
		},
		{
			Name: "groq", Title: "Groq", URL: "https://api.groq.com/openai/v1", Catalogue: "groq",
			KeyVariables: []string{"GROQ_API_KEY"}, KeyPage: "https://console.groq.com/keys",
		},
		{
			// Its URL is https://RESOURCE.openai.azure.com/openai/v1.
			Name: "azure", Title: "Azure OpenAI", Auth: sdk.Auth{Header: "api-key"}, Catalogue: "azure",
			KeyVariables: []string{"AZURE_OPENAI_API_KEY"}, KeyPage: "https://ai.azure.com",
		},
		{Name: "ollama", Title: "Ollama", URL: "http://127.0.0.1:11434/v1", Local: true},
		{Name: "lmstudio", Title: "LM Studio", URL: "http://127.0.0.1:1234/v1", Local: true},
		{Name: "llamacpp", Title: "llama.cpp", URL: "http://127.0.0.1:8080/v1", Local: true},
		{Name: "vllm", Title: "vLLM", URL: "http://127.0.0.1:8000/v1", Local: true},
	}
}
