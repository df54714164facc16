module example.com/ollama

go 1.26.0
