from agent.knowledge.admin import answers, documents, glossary

__all__ = ["answers", "documents", "glossary"]
